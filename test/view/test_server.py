"""`ros-blocks view` as other programs meet it: its guard, and tabs that do not keep up."""

import http.client
import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
from live import User
from std_msgs.msg import String
from tables import SIZE, TABLE, capture
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from benchmarks.browser import served


def fetch(address, path="/", **headers):
    link = http.client.HTTPConnection("127.0.0.1", urlsplit(address).port, timeout=30)
    link.request("GET", path, headers=headers)
    return link.getresponse()


def talk(address, path="talk", **options):
    return connect(
        f"ws://127.0.0.1:{urlsplit(address).port}/{path}", proxy=None, max_size=None, **options
    )


def state_where(tab, holds):
    while not holds(state := json.loads(tab.recv(60))):
        pass
    return state


@pytest.fixture(scope="module")
def local(ros):
    user = User()
    with served("--namespace", user.namespace) as (address, _):
        yield address, user
    user.close()


def test_only_its_own_page_on_this_machine_gets_in(local):
    address, _ = local
    assert urlsplit(address).hostname == "127.0.0.1"
    for path in "/", "/scene":
        assert "frame-ancestors 'self'" in fetch(address, path).headers["Content-Security-Policy"]
    assert fetch(address, "/../server.py").status == 404
    assert fetch(address, Host="rebound.example").status == 403
    for path in "talk", "scene":
        for origin in "http://other.example", "http://127.0.0.1:1", "null":
            with pytest.raises(InvalidStatus, match="403"):
                talk(address, path, origin=origin)
    with talk(address, origin=address.rstrip("/")) as tab:
        assert json.loads(tab.recv(60))["previews"]


def test_a_tab_that_reads_nothing_or_sends_rubbish_delays_no_stop(local):
    (address, user), heard = local, []
    user.node.create_subscription(String, "instruction", heard.append, 10)
    user.until(lambda: user.node.count_publishers("instruction") == 2)
    user.idle(1)
    with (
        talk(address, max_queue=1, compression=None, close_timeout=0.1) as slow,
        talk(address) as other,
    ):
        slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        for rubbish in "", "[]", '{"do": "paint", "cell": [9, 9, 9]}', b"\xff":
            slow.send(rubbish)
        for _ in range(100):
            slow.send(json.dumps({"do": "say", "text": "ü" * 2000}))
        user.idle(4)
        slow.send(json.dumps({"do": "say", "text": "stop"}))
        state_where(other, lambda state: "stop" in (turn["said"] for turn in state["turns"]))
        assert [one.data for one in user.until(lambda: heard)] == ["stop"]


def test_on_the_network_it_needs_its_token():
    with served("--host", "0.0.0.0", "--namespace", f"nobody_{os.getpid()}") as (address, _):
        query = urlsplit(address).query
        assert [fetch(address, path).status for path in ("/", "/?token=", "/?token=x")] == [403] * 3
        with pytest.raises(InvalidStatus, match="403"):
            talk(address)
        cookie = {"Cookie": fetch(address, f"/?{query}").headers["Set-Cookie"].partition(";")[0]}
        assert fetch(address, "/page.js", **cookie).status == 200
        with pytest.raises(InvalidStatus, match="403"):
            talk(address, origin="http://other.example", additional_headers=cookie)
        with talk(address, additional_headers=cookie) as tab:
            assert json.loads(tab.recv(60))["previews"]


def test_a_port_that_is_taken_is_named(local):
    port = str(urlsplit(local[0]).port)
    command = [sys.executable, "-m", "ros_blocks", "view", "--port", port]
    view = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert view.returncode == 2 and f"port {port}: Address already in use" in view.stderr


def test_a_cloud_file_is_shown_and_orders_on_it_are_previewed(tmp_path):
    cloud = capture(TABLE.blocks)
    np.save(path := tmp_path / "table.npy", np.dstack([cloud.points, cloud.colours]))
    with served(path, "--block-size", SIZE) as (address, _), talk(address) as tab:
        state = state_where(tab, lambda state: state["blocks"] and not state["problems"])
        assert sorted(block["caption"] for block in state["blocks"]) == ["blue", "green", "red"]
        tab.send(json.dumps({"do": "say", "text": "Put red on blue."}))
        state = state_where(tab, lambda state: state["question"])
        assert (state["recorded"], state["turns"][-1]["moves"]) == (True, ["red onto blue"])
