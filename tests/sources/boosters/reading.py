"""A booster from its file's content, or None if no reader knows that."""

from treeviz.sources.readers import reader_of_file, reader_of_object


def read_bytes(data):
    reader = reader_of_file(data)
    return reader and reader.read(data, trust=False, encoding=None)


def read_document(document):
    reader = reader_of_object(document)
    return reader and reader.read(document)
