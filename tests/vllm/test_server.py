"""A real model behind vLLM's server, with its own processes and the plug-in's default choice."""

import os
import socket
import subprocess
import sys
import time

import openai
import pytest

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def client(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # The `vllm` command fails in the CPU's wheel, as it looks itself up under another name.
    command = [sys.executable, "-m", "vllm.entrypoints.openai.api_server", f"--model={MODEL}"]
    command += ["--host=127.0.0.1", f"--port={port}", "--enforce-eager", "--max-model-len=256"]
    command += [f"--kv-cache-memory-bytes={2**27}"]
    log = tmp_path / "log"
    with log.open("w") as file:
        environment = os.environ | {"FUSEDOPS_VLLM": "1"}
        server = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 600
        while "Application startup complete" not in log.read_text():
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(1)
        yield openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="none")
    finally:
        server.terminate()
        server.wait()


def test_the_server_answers_the_openai_client(client, tmp_path):
    question = {"role": "user", "content": "What is the capital of France?"}
    options = {"model": MODEL, "messages": [question], "temperature": 0, "max_tokens": 16}
    text = client.chat.completions.create(**options).choices[0].message.content
    assert "Paris" in text
    pieces = client.chat.completions.create(**options, stream=True)
    assert "".join(piece.choices[0].delta.content or "" for piece in pieces) == text
    took = "took: 30 x SiluAndMul, 61 x RMSNorm. It left: nothing."
    assert (tmp_path / "log").read_text().count(took) == 1
