"""With its models cached, the product asks the system for no address beyond loopback."""

import json
import re
import shlex
import subprocess
import sys

import pytest

import lap_core
from lap_core.encoders.checkpoints import locate
from lap_core.encoders.sentences import sentence_encoder_name
from lap_core.ingest.captions import DEFAULT_CAPTIONER
from tests.app.server import LAP, serving
from tests.footage import clip
from tests.generated import write_footage
from tests.support import program

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="strace needs Linux"),
]

WHOLE_RUN = """
import json, sys
from lap_core.cli import app
for command in json.loads(sys.argv[1]):
    assert not app(command, standalone_mode=False)
"""


def traced(log):
    """Sees what compiled libraries do too, and look-ups of names. Signals reach the program."""
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    return [program("strace"), "-D", "-f", "--seccomp-bpf", "-qq", "-e", calls, "-o", str(log)]


def addresses(log):
    found = re.findall(r'port=htons\((\d+)\).*?"([0-9a-f.:]+)"', log.read_text(errors="replace"))
    return {(address, int(port)) for port, address in found}


def test_a_whole_run_with_the_real_models_opens_no_connection(tmp_path):
    lap_core.score([single := clip(tmp_path / "one/a.mp4", frames=16)])
    locate(DEFAULT_CAPTIONER), locate(sentence_encoder_name(None))
    commands = [
        f"score {single}",
        f"add {single} --dataset one",
        "caption --dataset one",
        f"add {write_footage(tmp_path / 'in')} --dataset site",
        "train --dataset site --name first --set steps=3",
        "evaluate --dataset site --model first",
        "search fire",
        f"export report {tmp_path}/report.html --dataset site",
        "doctor",
    ]
    given = json.dumps([[*line.split(), "--workspace", f"{tmp_path}/w"] for line in commands])
    log = tmp_path / "calls"
    subprocess.run([*traced(log), sys.executable, "-c", WHOLE_RUN, given], check=True)

    assert (tmp_path / "report.html").exists()
    assert addresses(log) == set()


def test_the_app_talks_only_to_itself(workspace, tmp_path):
    [video] = lap_core.add(workspace, [clip(tmp_path / "a.mp4")], "site").videos
    line = shlex.join([*traced(log := tmp_path / "calls"), *LAP])
    with serving(workspace.root, shell_line=f"{line} ui --port $PORT --no-browser") as server:
        assert server.accepts_websocket(Origin=server.url().rstrip("/"))
        assert not server.accepts_websocket(Origin="http://foreign.test")
        assert server.request(f"/lap/videos/{video.id}/review/visual").status == 200

    assert addresses(log) == {("127.0.0.1", server.port)}
