"""A wave meets a wall with two slits: a whole-grid stencil, saved as a picture."""

import argparse
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

import rs2cu

HEIGHT, WIDTH, WALL_X, MARGIN = 270, 480, 130, 30


def simulate(steps: int, device: str) -> tuple[Any, Any]:
    """The height of the wave in each cell, and which cells are wall."""
    module = rs2cu.load(Path(__file__).with_name("wave.rs"), device=device)
    step = module.stencil("wave_step", tile=(32, 8), edges="clamp")

    y, x = np.indices((HEIGHT, WIDTH))
    wall = (abs(x - WALL_X) < 3) & (abs(abs(y - HEIGHT // 2) - 32) > 6)
    stiffness = np.where(wall, 0, 0.4).astype(np.float32)
    # The margins soak the wave up, so that little of it comes back.
    inside = np.minimum.reduce([x, y, WIDTH - 1 - x, HEIGHT - 1 - y])
    damping = (0.3 * np.clip(1 - inside / MARGIN, 0, 1) ** 2).astype(np.float32)

    now, before = np.zeros((2, HEIGHT, WIDTH), np.float32)
    for time in range(steps):
        now[HEIGHT // 2, 60] += np.cos(0.25 * time)
        step.launch(now, before, stiffness, damping)
        now, before = before, now
    return now, wall


def picture(field: Any, wall: Any) -> bytes:
    """A PNG with a palette: troughs in blue, crests in orange and the wall in black."""
    level = np.tanh(field / (2.5 * field[:, WALL_X:].std() + 1e-9))
    pixels = np.where(wall, 63, np.rint(31 + 31 * level)).astype(np.uint8)
    stops = np.array([[20, 70, 160], [250, 250, 248], [220, 95, 20]])
    shades = np.stack([np.interp(range(63), [0, 31, 62], channel) for channel in stops.T], 1)
    chunks = {
        b"IHDR": struct.pack(">2I5B", WIDTH, HEIGHT, 8, 3, 0, 0, 0),
        b"PLTE": shades.astype(np.uint8).tobytes() + bytes(3),
        b"IDAT": zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).tobytes(), 9),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in chunks.items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=Path("wave.png"))
    parser.add_argument("--steps", type=int, default=800)
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    args.output.write_bytes(picture(*simulate(args.steps, args.device)))
    print(f"Saved {args.output}")


if __name__ == "__main__":
    main()
