"""The persistent loop is translated here many times. Other tests verify its IR."""

import pytest


@pytest.fixture(autouse=True)
def _without_ir_verification(request, monkeypatch):
    if request.module.__name__ != "test_stencils":
        monkeypatch.setenv("RS2CU_VERIFY_IR", "0")
