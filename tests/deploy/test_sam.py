"""The way to AWS, taken with the real SAM CLI as far as the emulator."""

import os
import platform
import runpy
import shutil
import subprocess
import sys

import pytest

from tenterhook_cli.local.deployer import describe
from tenterhook_cli.local.emulator import embedded_emulator
from tests.deploy.flow import assert_delivers, assert_serves_portal, call
from tests.support.programs import require_program
from tests.support.stack import CHECKOUT

LAMBDA_PYTHON = runpy.run_path(CHECKOUT / "layers/core/build.py")["find_lambda_python"]()
# Only such a machine can run the very layer that goes to AWS. Any other builds one for itself.
LIKE_LAMBDA = LAMBDA_PYTHON and (sys.platform, platform.machine()) == ("linux", "aarch64")


@pytest.fixture(scope="module")
def project(tmp_path_factory, ca):
    """A copy of what SAM reads, with the test authority where a user would put theirs."""
    folder = tmp_path_factory.mktemp("project")
    for name in ("template.yaml", "samconfig.toml", "Makefile"):
        shutil.copy(CHECKOUT / name, folder)
    for name in ("functions", "layers"):
        shutil.copytree(CHECKOUT / name, folder / name)
    ca.cert_pem.write_to_path(folder / "layers/core/tenterhook/extra-ca.pem")
    return folder


@pytest.fixture(scope="module")
def layer(project):
    sam(project, "build")
    return project / ".aws-sam/build/CoreLayer/python"


def sam(project, *arguments, **environment):
    result = subprocess.run(
        [require_program(str(CHECKOUT / ".venv-sam/bin/sam"), "sam"), *arguments],
        cwd=project,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_template_passes_sams_validation(project):
    assert "is a valid SAM Template" in sam(project, "validate", "--lint")


def test_layer_holds_arm64_libraries_and_the_cores_files(project, layer):
    # Bytes 18 and 19 of an ELF file name its processor, and 183 is AArch64.
    assert {library.read_bytes()[18:20] for library in layer.rglob("*.so")} == {b"\xb7\x00"}
    assert list(layer.glob("msgspec/*cpython-313*.so"))
    core = project / "layers/core"
    sources = {path.relative_to(core) for path in core.glob("tenterhook/**/*.*")}
    assert {
        path for path in sources if not (layer / path).exists() and path.suffix != ".pyc"
    } == set()


@pytest.mark.skipif(not LAMBDA_PYTHON, reason="compiling for Lambda needs a Python 3.13")
def test_layers_bytecode_does_not_depend_on_file_times(layer):
    flags = {path.read_bytes()[4] for path in layer.glob("**/__pycache__/*.cpython-313.pyc")}
    assert flags == {1}


def test_built_stack_delivers_with_nothing_from_the_checkout(project, layer, tmp_path, receiver):
    if not LIKE_LAMBDA:
        project = shutil.copytree(project, tmp_path / "project", ignore=lambda *_: [".aws-sam"])
        sam(project, "build", LAYER_PYTHON=sys.executable)
    # Functions get a Python with nothing installed, so all that they import is in the build.
    python = LAMBDA_PYTHON if LIKE_LAMBDA else sys.executable
    subprocess.run([python, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    bare = str(tmp_path / "bare/bin/python")
    assert subprocess.run([bare, "-c", "import tenterhook"], capture_output=True).returncode == 1

    with embedded_emulator(function_python=bare) as emulator:
        overrides = [f"EmulatorUrl={emulator.url}", "AllowedDestinations=127.0.0.1"]
        sam(
            project,
            *("deploy", "--no-confirm-changeset", "--parameter-overrides", *overrides),
            AWS_ENDPOINT_URL=emulator.url,
            SAM_CLI_POLL_DELAY="0.2",
        )
        stack = describe(emulator, "tenterhook")
        assert_delivers(stack, receiver)
        assert_serves_portal(stack)
        # A schema takes libraries that a delivery does not.
        schema = {"schema": {"type": "object"}, "example": {}}
        assert call(stack, "PUT", "/v1/event-types/with.schema", schema).status_code == 200
        for function in ("Intake", "Sweep"):
            answer = emulator.client("lambda").invoke(
                FunctionName=stack.outputs[f"{function}FunctionName"], Payload=b'{"Records":[]}'
            )
            assert "FunctionError" not in answer, answer["Payload"].read()
