"""Fine-tuning from text to an exported model, by the program, in C and in Python."""

import json
import math
import re
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import ampkit
import numpy as np
import pytest
import torch
from ampkit.data import Dataset
from ampkit.models import Model
from ampkit.trainer import Trainer, evaluate
from launcher import mpirun, needs_mpi
from support import PROGRAM, train

CHATS = Path(__file__).parents[2] / "examples/chats.jsonl"
LINES = CHATS.read_text().splitlines()
TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}>{{ m.content }}</s>\n{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
FP32 = ["--precision", "fp32"]
# A sum of a few thousand float32 terms, in another order, through a few steps of training.
REORDERED = 2e-5


@pytest.fixture(scope="module")
def transformers():
    import transformers  # slow, so not while tests are collected

    return transformers


@pytest.fixture(scope="module")
def llama(transformers, tmp_path_factory):
    """A small random Llama, with a tokenizer that has learnt the chats."""
    from tokenizers import ByteLevelBPETokenizer

    folder = tmp_path_factory.mktemp("llama")
    learnt = ByteLevelBPETokenizer()
    special = ["</s>", "<user>", "<assistant>"]
    learnt.train_from_iterator(LINES, vocab_size=400, special_tokens=special, show_progress=False)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=learnt._tokenizer, eos_token="</s>", chat_template=TEMPLATE
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "attention_bias": True}
    config = transformers.LlamaConfig(vocab_size=400, eos_token_id=0, **sizes, **heads)
    model = transformers.LlamaForCausalLM(config)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return folder


def call(*words, **options):
    command = [PROGRAM, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def answer(*words):
    result = call(*words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def on_chats(llama):
    return ["--init", llama, "--data", CHATS, "--context", 128]


def as_tensors(example):
    tokens, trained = torch.tensor([example["tokens"]]), torch.tensor([example["trained"]])
    return {"input_ids": tokens, "labels": tokens.masked_fill(trained == 0, -100)}


def test_the_steps_are_pytorchs(transformers, llama, tmp_path):
    data = tmp_path / "one.jsonl"
    data.write_text(LINES[0])
    steps, warmup, lr, decay, clip = 8, 3, 3e-3, 5.0, 0.5
    (example,) = answer("tokenize", "--init", llama, "--data", data)["examples"]
    model = transformers.AutoModelForCausalLM.from_pretrained(llama)
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1], "weight_decay": decay},
        {"params": [p for p in model.parameters() if p.ndim == 1], "weight_decay": 0},
    ]
    optimizer, losses, rates = torch.optim.AdamW(groups, betas=(0.9, 0.95)), [], []
    for step in range(steps):
        cosine = 0.55 + 0.45 * math.cos(math.pi * (step - warmup) / (steps - warmup))
        rates.append(lr * ((step + 1) / warmup if step < warmup else cosine))
        for group in groups:
            group["lr"] = rates[-1]
        loss = model(**as_tensors(example)).loss
        loss.backward()
        assert torch.nn.utils.clip_grad_norm_(model.parameters(), clip) > clip
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())

    flags = ["--steps", steps, "--warmup", warmup, "--lr", lr, "--weight-decay", decay]
    flags += ["--clip", clip, "--log", tmp_path / "log"]
    report = train("--init", llama, "--data", data, *FP32, *flags)
    assert report["losses"] == pytest.approx(losses, rel=REORDERED)
    logged = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert [line["loss"] for line in logged] == report["losses"]
    assert [line["lr"] for line in logged] == pytest.approx(rates)
    assert (report["model"], report["validation_loss"]) == ("llama", None)


def test_c_the_program_and_python_have_the_same_losses(llama, tmp_path):
    example = PROGRAM.resolve().parents[1] / "examples/finetune"
    printed = subprocess.check_output([example, llama, CHATS, tmp_path / "c"], errors="replace")
    from_c = [float(loss) for loss in re.findall(r"^step \d+: loss (.+)", printed, re.MULTILINE)]

    flags = ["--context", 256, "--lora", 16, "--lr", 1e-3, "--weights", "fp32"]
    report = train("--init", llama, "--data", CHATS, *flags)

    ampkit.manual_seed(0)
    model = Model.from_pretrained(llama).add_lora()
    result = Trainer(model, Dataset(CHATS, model.tokenizer), lr=1e-3).run()
    assert result.validation_loss < result.initial_validation_loss
    assert len(from_c) == result.total_steps > 5
    for losses in from_c, report["losses"]:
        assert np.array_equal(np.float32(losses), np.float32(result.losses))


def test_accumulation_equals_a_larger_batch(llama):
    flags = [*on_chats(llama), *FP32, "--epochs", 2, "--lr", 1e-3]
    whole = train(*flags, "--batch-size", 6)
    parts = train(*flags, "--batch-size", 2, "--grad-accum", 3)
    assert parts["losses"] == pytest.approx(whole["losses"], rel=REORDERED)
    assert parts["saved_tensor_mb"] < whole["saved_tensor_mb"] / 2


@needs_mpi
@pytest.mark.parametrize("more", [["--grad-accum", 2], ["--lora", 4]], ids=["accumulated", "lora"])
def test_ranks_weigh_their_shares_by_trained_tokens(llama, tmp_path, more):
    flags = [*on_chats(llama), *FP32, "--steps", 5, "--lr", 1e-3, "--batch-size", 3, *more]
    alone = train(*flags)
    result = mpirun("-n", 2, PROGRAM, "train", "--json", *flags, "--export", tmp_path / "tuned")
    assert result.returncode == 0, result.stderr
    together = json.loads(result.stdout)
    assert together["losses"] == pytest.approx(alone["losses"], rel=REORDERED)
    assert together["validation_loss"] == pytest.approx(alone["validation_loss"], rel=REORDERED)
    assert (tmp_path / "tuned/model.safetensors").exists()


VARIANTS = {
    "fp16": ["--precision", "fp16", "--grad-accum", 2],
    "int8": ["--precision", "int8", "--checkpoint-activations"],
    "fp8": ["--precision", "fp8", "--compile"],
    "nvfp4": ["--precision", "nvfp4"],
    "sgd": ["--optimizer", "sgd", "--lr", 0.3],
    "adamw8bit": ["--optimizer", "adamw8bit"],
    "lora": ["--lora", 4, "--lora-dropout", 0.1, "--lora-targets", "q_proj,down_proj"],
    "lora-int8": ["--lora", 4, "--lora-base", "int8", "--precision", "int8", "--compile"],
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_learns_and_resumes_exactly(llama, tmp_path, variant):
    flags = [*on_chats(llama), "--steps", 9, "--lr", 5e-3, "--eval-every", 3, *VARIANTS[variant]]
    through, parts, log = tmp_path / "through", tmp_path / "parts", tmp_path / "log"
    whole = train(*flags, "--save", through)
    assert whole["validation_loss"] < whole["initial_validation_loss"] - 0.05
    first = train(*flags, "--save", parts, "--save-every", 2, "--stop-after", 3, "--log", log)
    rest = train("--resume", parts, "--save", parts, "--log", log)
    assert first["losses"] + rest["losses"] == whole["losses"]
    assert parts.read_bytes() == through.read_bytes()
    logged = [json.loads(line) for line in log.read_text().splitlines()]
    assert [line["step"] for line in logged if "loss" in line] == list(range(1, 10))
    assert [line["step"] for line in logged if "validation_loss" in line] == [0, 3, 6, 9]


def test_the_program_goes_on_with_a_run_that_python_saved(llama, tmp_path):
    def run(**options):
        ampkit.manual_seed(0)
        model = Model.from_pretrained(llama).add_lora(2)
        data = Dataset(CHATS, model.tokenizer, context=96, holdout=0.3)
        options |= {"beta2": 0.5, "final_lr_factor": 1, "precision": "nvfp4", "keep_bf16": "*.1.*"}
        return Trainer(model, data, steps=6, lr=1e-3, seed=5, batch_size=3, **options).run()

    run(save=tmp_path / "run", stop_after=2)
    resumed = train("--resume", tmp_path / "run")["losses"]
    assert np.array_equal(np.float32(resumed), np.float32(run().losses[2:]))
    model = Model.from_pretrained(llama)
    with pytest.raises(RuntimeError, match="with `batch_size` 3, which cannot go on"):
        Trainer(model, Dataset(CHATS, model.tokenizer, context=96), resume=tmp_path / "run")
    data = Dataset(CHATS, model.tokenizer, context=96)
    with pytest.raises(RuntimeError, match=r"with `holdout` 0\.3, which cannot go on"):
        Trainer(model, data, batch_size=3, resume=tmp_path / "run")


def test_validation_data_given_on_resume_leaves_the_batches_alone(llama, tmp_path):
    run, flags = tmp_path / "run", [*on_chats(llama), "--steps", 4]
    train(*flags, "--save", run, "--stop-after", 2)
    third = train("--resume", run, "--val-data", CHATS, "--save", run, "--stop-after", 3)
    assert third["losses"] + train("--resume", run)["losses"] == train(*flags)["losses"][2:]


def test_eval_and_generate_agree_with_transformers_on_the_exports(transformers, llama, tmp_path):
    from peft import PeftModel

    run, merged, adapter = tmp_path / "run", tmp_path / "merged", tmp_path / "adapter"
    flags = ["--lora", 8, "--lr", 1e-2, "--steps", 20, "--save", run, "--export", merged]
    train(*on_chats(llama), *FP32, *flags)
    answer("export", "--init", run, "--export-adapter", adapter)
    load = transformers.AutoModelForCausalLM.from_pretrained
    examples = answer("tokenize", "--init", run, "--data", CHATS)["examples"]
    counts = [sum(example["trained"]) for example in examples]
    tokenizer = transformers.AutoTokenizer.from_pretrained(merged)
    chat = [{"role": "user", "content": "Who are you?"}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")

    for ours, theirs in (
        (merged, load(merged)),
        (adapter, PeftModel.from_pretrained(load(llama), adapter)),
    ):
        with torch.no_grad():
            losses = [theirs(**as_tensors(example)).loss.item() for example in examples]
        tokens = theirs.generate(**prompt, max_new_tokens=12, do_sample=False, pad_token_id=0)
        for source in ours, run:
            scores = answer("eval", "--init", source, "--data", CHATS, *FP32)
            assert scores["loss"] == pytest.approx(
                np.average(losses, weights=counts), rel=REORDERED
            )
            assert scores["targets"] == sum(counts)
            asked = ["generate", "--init", source, "--chat", "--prompt", "Who are you?", *FP32]
            made = answer(*asked, "--max-tokens", 12)
            assert made["tokens"] == tokens[0, prompt["input_ids"].shape[1] :].tolist()
    assert call(*asked, "--max-tokens", 12).stdout == made["text"] + "\n"


def test_generate_runs_in_the_precision_that_it_is_given(llama):
    asked = ["generate", "--init", llama, "--prompt", "What", "--max-tokens", 60]
    plain, nvfp4 = answer(*asked)["tokens"], answer(*asked, "--precision", "nvfp4")["tokens"]
    assert plain != nvfp4
    model = Model.from_pretrained(llama, dtype=ampkit.bfloat16)
    assert model.generate("What", max_tokens=60, precision="nvfp4").tokens == nvfp4
    assert model.generate("What", max_tokens=60).tokens == plain


def test_validation_data_is_scored_whole_and_drawn_in_the_report(llama, tmp_path):
    held_out = tmp_path / "held-out.jsonl"
    held_out.write_text("\n".join(LINES[:7]))
    flags = [*on_chats(llama), *FP32, "--val-data", held_out, "--steps", 4, "--eval-every", 2]
    report = train(*flags, "--report", tmp_path / "report.json")
    before = answer("eval", "--init", llama, "--data", held_out, "--context", 128, *FP32)["loss"]
    assert report["initial_validation_loss"] == before
    (run,) = json.loads((tmp_path / "report.json").read_text())
    history = run["history"]
    assert history["initial"]["validation_loss"] == pytest.approx(before)
    assert [loss is None for loss in history["validation_loss"]] == [True, False, True, False]
    assert history["lr"][0] == pytest.approx(5e-5) and min(history["step_ms"]) > 0
    train(*flags, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(title in page for title in ("Validation loss", "Learning rate", "Time per step"))


def test_long_examples_are_counted(llama):
    examples = answer("tokenize", "--init", llama, "--data", CHATS)["examples"]
    context = 40
    too_long = sum(any(example["trained"][context + 1 :]) for example in examples)
    result = call("train", *on_chats(llama), "--context", context, "--steps", 1, "--json")
    report = json.loads(result.stdout)
    assert report["truncated_examples"] + report["dropped_examples"] == too_long > 0
    assert f"{too_long} of {len(LINES)} examples are too long for --context 40" in result.stderr


def test_eval_scores_long_examples_whole(llama, tmp_path):
    data = tmp_path / "long.jsonl"
    long = [{"prompt": "why " * n, "completion": " so" * 300} for n in (5, 300)]
    data.write_text("\n".join(map(json.dumps, long)))
    examples = answer("tokenize", "--init", llama, "--data", data)["examples"]
    scores = answer("eval", "--init", llama, "--data", data)
    assert scores["targets"] == sum(sum(example["trained"]) for example in examples)
    cut = answer("eval", "--init", llama, "--data", data, "--context", 512)
    assert cut["targets"] < scores["targets"]


def assert_refused(result, status, *parts):
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert all(part in result.stderr for part in parts), result.stderr


def test_what_would_fail_later_is_refused_before_the_first_step(llama, tmp_path):
    broken = tmp_path / "broken.jsonl"
    broken.write_text("\n".join([*LINES[:2], '{"messages": [{"content": "hi"}]}']))
    assert_refused(call("train", "--init", llama, "--data", broken), 1, "broken.jsonl", "3", "role")
    assert_refused(call("train", "--init", llama), 2, "give --data")
    taken = shutil.copytree(llama, tmp_path / "taken")
    for flags, complaint in [
        (["--export", taken], "--overwrite"),
        (["--log", broken], "the file exists"),
        (["--log", CHATS, "--overwrite"], "would overwrite"),
        (["--log", tmp_path / "x", "--save", tmp_path / "x"], "the file of --save"),
        (["--lora", 2, "--save", tmp_path / "x", "--export", llama, "--overwrite"], "the base"),
        (["--lora", 2, "--weights", "bf16"], "is not for LoRA"),
    ]:
        assert_refused(call("train", *on_chats(llama), *flags), 2, complaint)
    weights = (taken / "model.safetensors").read_bytes()
    train(*on_chats(llama), "--steps", 1, "--export", taken, "--overwrite")
    assert (taken / "model.safetensors").read_bytes() != weights


def test_a_lora_run_cannot_be_saved_over_its_base(llama, tmp_path):
    base, run = tmp_path / "base", tmp_path / "run"
    train(*on_chats(llama), "--steps", 1, "--save", base)
    train(*on_chats(base), "--steps", 1, "--lora", 2, "--save", run)
    result = call("train", "--resume", run, "--save", base, "--overwrite")
    assert_refused(result, 2, "would overwrite a part of the data or the model")


def test_an_export_spares_the_base_of_adapters_that_are_kept(llama, tmp_path):
    base, run, adapter = shutil.copytree(llama, tmp_path / "base"), tmp_path / "run", tmp_path / "a"
    train(*on_chats(base), "--steps", 1, "--lora", 2, "--save", run, "--export-adapter", adapter)
    for words in [
        ["train", "--resume", run, "--save", run],
        ["train", *on_chats(adapter), "--export-adapter", adapter],
        ["train", *on_chats(base / "model.safetensors"), "--lora", 2, "--save", run],
        ["export", "--init", run, "--export-adapter", adapter],
    ]:
        assert_refused(call(*words, "--export", base, "--overwrite"), 2, "would replace the base")


def test_an_export_spares_a_saved_run_of_any_name(llama, tmp_path):
    run = tmp_path / "model.safetensors"
    flags = ["--steps", 1, "--save", run, "--export", tmp_path, "--overwrite"]
    assert "is a saved run" in call("train", *on_chats(llama), *flags).stderr
    assert train("--resume", run)["first_step"] == 1


def test_adapters_over_random_weights_are_refused_an_export_before_they_train(tmp_path):
    run, sizes = tmp_path / "run", ["--layers", 1, "--width", 12, "--context", 8, "--data", CHATS]
    train(
        "--model", "gpt", *sizes, "--data-format", "text", "--lora", 2, "--steps", 1, "--save", run
    )
    result = call("train", "--resume", run, "--steps", 2, "--export-adapter", tmp_path / "adapter")
    assert_refused(result, 2, "a model that a file holds")


def test_a_comparison_keeps_layers_in_bf16_and_reports(llama, tmp_path):
    flags = ["--steps", 1, "--lora", 2, "--keep-bf16", "*.0.*", "--report", tmp_path / "page.html"]
    assert len(answer("compare", *on_chats(llama), *flags)["runs"]) == 4
    assert (tmp_path / "page.html").exists()


def test_flags_that_adapters_would_ignore_are_refused(llama, tmp_path):
    run, adapter, full = tmp_path / "run", tmp_path / "adapter", tmp_path / "full"
    lora = ["--steps", 1, "--lora", 2, "--lora-alpha", 3]
    train(*on_chats(llama), *lora, "--save", run, "--export-adapter", adapter)
    train(*on_chats(run), *lora)
    for source in on_chats(run), on_chats(adapter), ["--resume", run]:
        for flag in "--lora-targets=q_proj", "--lora-dropout=0.5", "--lora-base=int8":
            assert_refused(call("train", *source, flag), 1, "has adapters already")
    train(*on_chats(llama), "--steps", 1, "--save", full)
    assert_refused(call("train", "--resume", full, "--lora", 2), 1, "without --lora")


def test_a_run_s_export_is_its_own_and_outlasts_a_failed_report(llama, tmp_path):
    tuned, reports = tmp_path / "tuned", tmp_path / "reports"
    reports.mkdir()
    flags = ["train", *on_chats(llama), "--steps", 10**6, "--export", tuned]
    command = [PROGRAM, *map(str, flags), "--report", reports / "page.html"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        try:
            assert "validation" in first.stderr.readline()
            assert_refused(call(*flags, "--steps", 1, "--export", f"{tuned}/"), 2, "another run")
            shutil.rmtree(reports)
        finally:
            first.terminate()
        assert "page.html" in first.stderr.read()
    assert first.returncode == 1 and (tuned / "model.safetensors").exists()


def test_a_saved_run_exports_as_the_run_itself_did(llama, tmp_path):
    flags = ["--optimizer", "adamw8bit", "--steps", 1, "--save", tmp_path / "run"]
    train(*on_chats(llama), *flags, "--export", tmp_path / "a")
    answer("export", "--init", tmp_path / "run", "--export", tmp_path / "b")
    first, second = (tmp_path / name / "model.safetensors" for name in "ab")
    assert first.read_bytes() == second.read_bytes()


def test_a_run_that_diverged_is_not_exported(llama, tmp_path):
    for steps in 1, 3:  # after one, only the weights show it
        flags = ["--lr", 1e30, "--steps", steps, "--export", tmp_path / "tuned"]
        result = call("train", *on_chats(llama), *flags)
        assert result.returncode == 1 and "diverged" in result.stderr
        assert not list(tmp_path.glob("tuned/*"))


def test_a_run_that_cannot_fit_is_refused_from_its_config_alone(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')  # of 7 billion parameters

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (12 << 30, 12 << 30))

    result = call("train", "--init", tmp_path, "--data", CHATS, preexec_fn=limit)
    assert_refused(result, 1, "GiB are available", "--optimizer adamw8bit", "--lora-base int8")


@pytest.mark.parametrize(("rows", "context"), [(16, 128), (1, 4)])
def test_the_estimate_of_memory_is_near_the_peak(llama, rows, context):
    from ampkit._core import lib, options_from, own, read_struct

    config = own(lib.amp_config_load(bytes(llama), ampkit._core.ffi.NULL))
    options = options_from("amp_trainer_options", batch_size=rows)
    shape = options_from("amp_plan_options", context=context)
    plan = read_struct("amp_plan", lib.amp_trainer_plan, config, options, shape)
    flags = ["--batch-size", rows, "--context", context, "--data-format", "text", "--steps", 2]
    peak = train(*on_chats(llama), *flags)["peak_tensor_mb"] * 2**20
    assert peak / 2 < plan.total <= peak


def test_a_callback_sees_each_event_and_can_stop_or_fail_the_run(llama, tmp_path):
    model = Model.from_pretrained(llama)
    data, seen = Dataset(CHATS, model.tokenizer), []

    def note(event):
        seen.append((event.kind, event.step))
        ampkit.ones(2)  # which is the callback's own, and no scope's
        return event.kind != "step" or event.step != 2

    trainer = Trainer(model, data, steps=3, save=tmp_path / "run", on_event=note)
    assert trainer.run().was_stopped
    assert seen == [
        ("begin", 0),
        ("validation", 0),
        ("step", 1),
        ("step", 2),
        ("save", 2),
        ("end", 2),
    ]
    result = trainer.run()
    assert (result.steps, result.was_stopped, model.training) == (3, False, False)
    assert evaluate(model, data).loss == result.validation_loss
    with pytest.raises(ZeroDivisionError):
        Trainer(model, data, on_event=lambda _: 1 / 0).run()
    with pytest.raises(ValueError, match="`grad_accum` must be from 1"):
        Trainer(model, data, grad_accum=0)


def test_ctrl_c_saves_a_python_run(llama, tmp_path):
    def interrupt(event):
        if event.step == 2:
            signal.raise_signal(signal.SIGINT)

    model = Model.from_pretrained(llama)
    data = Dataset(CHATS, model.tokenizer)
    with pytest.raises(KeyboardInterrupt):
        Trainer(model, data, steps=9, save=tmp_path / "run", on_event=interrupt).run()
    assert train("--resume", tmp_path / "run")["first_step"] == 2
