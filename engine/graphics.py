"""Pictures in real pixels, through the kitty graphics protocol."""

import base64
import zlib

import numpy as np

from iosm.engine.pixels import reduce_depth, resample, to_colours
from iosm.engine.quality import LADDER, Quality
from iosm.engine.widget import Picture

QUERY = b"\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\"
DELETE_ALL = b"\x1b_Ga=d,d=A,q=2\x1b\\"
FIRST_ID = 7000
CHUNK = 4096


class Graphics:
    """Keeps the terminal's images in step with the pictures of each frame."""

    def __init__(self) -> None:
        self.shown: list[Picture] = []

    def forget(self) -> None:
        """Send everything again. The ids stay, so that leftovers are still deleted."""
        self.shown = [picture._replace(pixels=picture.pixels[:0]) for picture in self.shown]

    def update(self, pictures: list[Picture], quality: Quality) -> bytes:
        out = [b"\x1b_Ga=d,d=I,i=%d,q=2\x1b\\" % (FIRST_ID + n) for n in range(len(pictures), len(self.shown))]
        for n, picture in enumerate(pictures):
            old = self.shown[n] if n < len(self.shown) else None
            if old is None or old.pixels is not picture.pixels:
                out.append(_transmit(FIRST_ID + n, picture, quality if picture.moving else LADDER[0]))
            elif old.rect == picture.rect:
                continue
            x, y, columns, rows = picture.rect
            place = b"\x1b[%d;%dH\x1b_Ga=p,i=%d,p=1,c=%d,r=%d,C=1,q=2\x1b\\"
            out.append(place % (y + 1, x + 1, FIRST_ID + n, columns, rows))
        self.shown = pictures
        return b"".join(out)


def _transmit(image_id: int, picture: Picture, quality: Quality) -> bytes:
    height, width = (max(1, round(side * quality.scale)) for side in picture.pixels.shape[:2])
    colours = reduce_depth(to_colours(resample(picture.pixels, width, height)), quality.bits)
    rgba = (colours << 8 | 255).astype(np.dtype(">u4"))
    data = base64.b64encode(zlib.compress(rgba.tobytes(), 1))
    out, keys = [], b"a=t,i=%d,f=32,o=z,s=%d,v=%d," % (image_id, width, height)
    for at in range(0, len(data), CHUNK):
        out.append(b"\x1b_G%sq=2,m=%d;%s\x1b\\" % (keys, at + CHUNK < len(data), data[at : at + CHUNK]))
        keys = b""
    return b"".join(out)
