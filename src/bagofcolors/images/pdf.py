"""The pages of a PDF, drawn by PDFium. Its forms are never started, so no script in a file runs."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO, Any

import pypdfium2
from PIL import Image

from bagofcolors.core.errors import ImageError
from bagofcolors.core.forks import hold_at_fork
from bagofcolors.images import geometry
from bagofcolors.images.decode import Excerpt, Picture
from bagofcolors.images.frame import Frame
from bagofcolors.images.geometry import Region, Size
from bagofcolors.images.reel import PagedReel, Reel, drawing_size
from bagofcolors.images.render import render

DPI = 200  # gives a page its size in pixels
MOST_PAGE_PIXELS = 16_000_000  # a poster gets a lower resolution
_POINTS_PER_INCH = 72
_pdfium = threading.Lock()  # it is not thread-safe, even between documents
hold_at_fork(_pdfium)


@contextmanager
def open_pdf(file: IO[bytes]) -> Iterator[Reel]:
    with _pdfium:
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise ImageError("The PDF needs a password; save a copy without one.") from error
            raise ImageError("The PDF is damaged or cut off.") from error
        pages = len(document)
    try:
        yield _Pdf(document, pages)
    finally:
        with _pdfium:
            document.close()


@dataclass
class _Pdf(PagedReel):
    document: Any
    pages: int

    def page(self, number: int) -> Excerpt:
        return _PdfPage(self.document, number)


@dataclass(frozen=True)
class _PdfPage(Excerpt):
    document: Any
    number: int

    def picture(self, area: int, region: Region | None) -> Picture:
        try:
            with _pdfium, closing(self.document[self.number - 1]) as page:
                width, height = (max(1, round(side * DPI / _POINTS_PER_INCH)) for side in page.get_size())
                size = geometry.fit((width, height), MOST_PAGE_PIXELS)
                box = geometry.clip(region, size)
                image = _draw(page, drawing_size(size, box, area))
        except pypdfium2.PdfiumError as error:
            raise ImageError(f"Page {self.number} of the PDF is damaged.") from error
        pixels, _ = render(Frame(image, size, image.size), box, area)
        return Picture(pixels, None, *size, box, 0, False, None)


def _draw(page: Any, size: Size) -> Image.Image:
    """To exactly that size, which `page.render` cannot promise."""
    raw = pypdfium2.raw
    with closing(pypdfium2.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGRx)) as bitmap:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, *size, 0, raw.FPDF_ANNOT)
        image: Image.Image = bitmap.to_pil().convert("RGB")
    return image
