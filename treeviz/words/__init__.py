"""Everything that treeviz says: a catalogue for each language, numbers, and conditions."""
