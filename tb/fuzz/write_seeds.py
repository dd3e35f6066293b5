"""Writes a folder of valid inputs for each fuzz target. Usage: write_seeds.py FOLDER"""

import io
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy

ROOT = Path(__file__).resolve().parents[2]
MATRIX = np.array([[1.5, -2, 1e-7], [0, np.inf, 65504]])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def vector_sets():
    for path in sorted((ROOT / "vectors").glob("*.vec")):
        yield from ("@" + text for text in path.read_text().split("\n@")[1:])
    yield "@ arch=b200 a=e2m1 b=e2m1 acc=fp32 scale=ue4m3/16\n3 | 4 | 0 | nan | 3c | 40\n"
    yield '@ arch=a100 a=int8 b=int8 acc=int32 note.x="a \\"b\\""\r\n7f|80|0'.encode("utf-16")


def seeds():
    word = "00111111100000000000000000000000\n"
    return {
        "vec": vector_sets(),
        "khattak-mikaitis": ["\f".join(["3f800000 40000000\n" * 2] * 2 + [word * 2] * 2)],
        "npy": [npy(MATRIX.astype(kind)) for kind in ("<f2", ">f4", "<f8")]
        + [npy(MATRIX.T), npy(np.ones((2, 1, 2), np.uint8)), npy(np.int64(3))],
        "safetensors": [
            safetensors.numpy.save({"w": MATRIX.astype(kind)}, metadata={"format": "pt"})
            for kind in (np.float16, np.float32, np.bool_)
        ],
        "csv": [
            "1.5,-2,1e-7\n0,inf,0x1.8p-3\n",
            'Title\r\n;"x";"y"\r\nr1;1,5;-2,25\r\n\r\nr2;3;1D3\r\n',
            "# codes\n0x3c00\t0x4000\n".encode("utf-16"),
        ],
        "matrix-market": [
            "%%MatrixMarket matrix array real skew-symmetric\n% note\n3 3\n1\n2.5\n-3e2\n",
            "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 1.5\n2 3 -1\n",
            "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n",
        ],
        "names": [
            "fbinary8p4se",
            "fe4m3fnuz",
            "fuint12",
            "spromote=128,split_k=3,partial=bf16,alpha=0.5,split_order=tree",
            "imma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
            "iwgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3",
            "itcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale.scale_vec::4X",
            "iv_mfma_f32_32x32x8_f16",
        ],
        "design": [path.read_text() for path in sorted((ROOT / "datapaths").rglob("*.toml"))],
    }


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(inputs):
            (folder / f"seed-{index}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
