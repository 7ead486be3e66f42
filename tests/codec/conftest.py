from tests.arm.conftest import arm

__all__ = ["arm"]
