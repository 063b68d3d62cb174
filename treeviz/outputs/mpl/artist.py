"""A scene as a matplotlib artist, for a user's Axes or a PDF page."""

from matplotlib import rcParams
from matplotlib.artist import Artist, allow_rasterization
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox

from treeviz.drawing.scene import Scene
from treeviz.outputs.mpl.figures import default_settings, figure_bytes
from treeviz.outputs.mpl.paint import paint


class SceneArtist(Artist):
    """Text and lines scale with the rest, so resizing a figure cannot make them collide."""

    def __init__(self, scene: Scene) -> None:
        super().__init__()
        self.scene = scene

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        return Bbox.from_bounds(0, 0, self.scene.width, self.scene.height).transformed(
            self.get_transform()
        )

    @allow_rasterization  # type: ignore[untyped-decorator]
    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        figure, context = self.get_figure(root=True), renderer.new_gc()
        if self.get_clip_on():
            context.set_clip_rectangle(self.get_clip_box())
        is_pdf = figure is not None and figure.canvas.get_default_filetype() == "pdf"
        real_text = is_pdf and not rcParams["pdf.use14corefonts"]  # which would replace our fonts
        transform = Affine2D(self.get_transform().get_affine().get_matrix())
        paint(self.scene, renderer, context, transform, real_text=real_text)
        context.restore()


@default_settings()
def to_pdf(scene: Scene) -> bytes:
    figure = Figure((scene.width / 96, scene.height / 96), facecolor=scene.background)
    artist = SceneArtist(scene)
    flipped = Affine2D().scale(1 / scene.width, -1 / scene.height).translate(0, 1)
    artist.set_transform(flipped + figure.transFigure)
    figure.add_artist(artist)
    return figure_bytes(figure, "pdf")
