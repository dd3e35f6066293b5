"""Writes a folder of valid inputs for each fuzz target. Usage: write_seeds.py FOLDER"""

import gzip
import io
import sys
import tomllib
from pathlib import Path

import ml_dtypes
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


def schedules():
    for path in sorted((ROOT / "kernels").glob("*.toml")):
        for kernel in tomllib.loads(path.read_text())["kernel"]:
            usual = {name: values[0] for name, values in kernel.get("parameters", {}).items()}
            yield kernel["schedule"].format(**usual)
            yield ":".join([f"kernel={kernel['name']}", *(f"{k}={v}" for k, v in usual.items())])


def checkpoints():
    codes, one = np.full((2, 16), 0x22, np.uint8), np.ones(1, np.float32)
    e4m3 = np.ones((2, 2), ml_dtypes.float8_e4m3fn)
    for layer in (
        {"weight": codes, "weight_scale": e4m3, "weight_scale_2": one, "input_scale": one},
        {"weight_packed": codes, "weight_scale": e4m3, "weight_global_scale": one},
        {"weight_packed": codes, "weight_scale": codes[:, :1].copy()},
        {"weight": e4m3, "weight_scale_inv": one[None], "bias": one},
        {"blocks": codes.reshape(1, 2, 1, 16), "scales": np.full((1, 2, 1), 127, np.uint8)},
    ):
        yield safetensors.numpy.save({f"l.{name}": tensor for name, tensor in layer.items()})
    for save in np.savez, np.savez_compressed:
        file = io.BytesIO()
        save(file, l=MATRIX)
        yield file.getvalue()
    yield gzip.compress(safetensors.numpy.save({"l": MATRIX}), mtime=0)


def seeds():
    designs = [path.read_text() for path in sorted((ROOT / "datapaths").rglob("*.toml"))]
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
            "%%MatrixMarket vector coordinate real general\n3 2\n1 1.5\n1 2\n",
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
        "design": designs,
        "graph": [text for text in designs if "graph" in text],
        "table": ["0// words\n@0 3c00 40_00\n", "1,0,1\n0,1.5,2\n", "3V1 V2\n1 2 3\n#NV 1 2\n"],
        "printout": [
            repr(np.eye(40, dtype=np.float32)),
            str(np.eye(40)),
            str(np.ones((2, 1, 2))),
            "[rank0]: tensor([[1.5, -2.0e+01],\n[rank0]:  [inf, nan]], dtype=torch.float16)",
            "Out[3]: np.float32(1.5)",
        ],
        "kernel": schedules(),
        "checkpoint": [choice + data for data in checkpoints() for choice in (b"0", b"1")],
        "shard-index": ['{"metadata": {"size": 4}, "weight_map": {"D": "shard.safetensors"}}'],
    }


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(inputs):
            (folder / f"seed-{index}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
