"""The keys for the language model, on real weights."""

import json

import psutil

from srtui.configuration import configuration_path
from tests.support import is_alive, wait_for
from tests.tui.showing import until


async def test_a_hint_reaches_the_prompt_and_the_page_tells_each_fate(opened, gguf_file, tmp_path):
    saved = tmp_path / "work.json"
    async with opened(sources=("llm",), model=str(gguf_file), session=saved, iterations=1) as pilot:
        await pilot.press("H", *"[b]grows", "enter")
        await until(pilot, "hint: [b]grows")
        await pilot.press("u")
        await until(pilot, "Took back the last change to the hints")
        await pilot.press("H", *"a power", "enter")
        await until(pilot, "hint: a power")
        await until(pilot, "Stopped", seconds=400)  # up to eleven rounds of a real model
        await pilot.press("P")
        await until(pilot, "A round of smol", "What it wrote", "fitted  ")
        said = pilot.app.snapshot.transcript
        assert "a power" in said.prompt.instruction
        assert "waiting" not in {answer.fate for answer in said.answers}
        await pilot.press("escape", "M")
        await until(pilot, "Another")
        await pilot.press("end", "enter", *"absent.gguf", "enter")
        await until(pilot, "there is no file absent.gguf")
    session = json.loads(saved.read_text())
    assert (session["hints"], session["settings"]["model"]) == ({"y": ["a power"]}, str(gguf_file))


async def test_pick_a_model_then_unload_it(opened, gguf_file, tmp_path):
    configuration_path().parent.mkdir(parents=True)
    configuration_path().write_text(f'model-folders = ["{gguf_file.parent}"]')
    saved = tmp_path / "work.json"
    async with opened(session=saved, iterations=1) as pilot:
        await until(pilot, "Stopped")
        found = {candidate.key for candidate in pilot.app.snapshot.shown}
        await pilot.press("P")
        await until(pilot, "Press M to pick one")
        await pilot.press("M")
        await until(pilot, "smol.gguf", "MB  gguf", "Another")
        specs = [model.spec for model in pilot.app.keeper.catalogue.at_hand()]
        await pilot.press(*"j" * specs.index(str(gguf_file)), "enter")
        await until(pilot, "smol.gguf on")
        assert found <= {candidate.key for candidate in pilot.app.snapshot.work.study.candidates}
        (holder,) = (
            child
            for child in psutil.Process().children(recursive=True)
            if is_alive(child) and any("llama" in part.path for part in child.memory_maps())
        )
        await pilot.press("O")
        await until(pilot, "model unloaded")
        wait_for(lambda: not is_alive(holder))
        await pilot.press("O")
        await until(pilot, "smol.gguf on")
    settings = json.loads(saved.read_text())["settings"]
    assert (settings["model"], settings["sources"]) == (str(gguf_file), ["search", "llm"])
