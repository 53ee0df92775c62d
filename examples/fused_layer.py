"""Train a small PyTorch model whose bias and activation are Rust kernels, forward and backward.

The same model is trained with PyTorch's own operators, in f32 and in bf16, and the losses compared.
"""

import argparse
from pathlib import Path

import torch

import rs2cu

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 5e-2}

kernels = rs2cu.load(Path(__file__).with_suffix(".rs"), device=DEVICE)


class BiasSilu(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, bias):
        y = torch.empty_like(x)
        kernels["bias_silu"].launch(x, bias, y, threads=x.numel())
        ctx.save_for_backward(x, bias)
        return y

    @staticmethod
    def backward(ctx, dy):
        x, bias = ctx.saved_tensors
        dx = torch.empty_like(x)
        kernels["bias_silu_backward"].launch(x, bias, dy.contiguous(), dx, threads=x.numel())
        return dx, dx.sum(0)


def bias_silu(x, bias):
    return torch.nn.functional.silu(x + bias)


def train(activation, dtype, steps, compiled=False):
    """Fit a function of eight inputs with one hidden layer, and return each step's loss."""
    random = torch.Generator().manual_seed(0)

    def normal(*shape):
        return torch.randn(shape, generator=random).to(DEVICE, dtype)

    x = normal(256, 8)
    target = torch.sin(x[:, :1]) + 0.5 * x[:, 1:2] * x[:, 2:3]
    weights = [(normal(*shape) / 4).requires_grad_() for shape in [(8, 32), (32,), (32, 1)]]

    def loss_of(first, bias, second):
        return (activation(x @ first, bias) @ second - target).float().square().mean()

    if compiled:
        loss_of = torch.compile(loss_of, fullgraph=True)
    losses = []
    for _ in range(steps):
        loss = loss_of(*weights)
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():
            for weight, gradient in zip(weights, gradients, strict=True):
                weight -= 0.1 * gradient
        losses.append(loss.item())
    return losses


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--compile", action="store_true", help="use torch.compile")
    options = parser.parse_args(arguments)
    if options.steps < 1:
        parser.error("--steps must be at least 1")
    for dtype, tolerance in TOLERANCES.items():
        ours = train(BiasSilu.apply, dtype, options.steps, options.compile)
        theirs = train(bias_silu, dtype, options.steps)
        print(f"{dtype}: the loss went from {ours[0]:.4f} to {ours[-1]:.4f}", end="")
        print(f", and PyTorch's from {theirs[0]:.4f} to {theirs[-1]:.4f}")
        torch.testing.assert_close(ours, theirs, rtol=tolerance, atol=0)


if __name__ == "__main__":
    main()
