"""Train a language model with TRL's GRPO on positions that have exact answers, and measure it before and after."""

import argparse
from typing import Any

import quarterturn as qt
from quarterturn import text

try:
    import datasets
    import torch
    import transformers
    from trl import GRPOConfig, GRPOTrainer
except ModuleNotFoundError as error:
    raise SystemExit(f'{error}; in the quarterturn checkout, run: pip install ".[trl]"') from None

GAMES = {"turning_points": qt.game("turning_points", board="4x4"), "house_of_doors": qt.game("house_of_doors")}


def without_system(row: dict[str, Any]) -> dict[str, Any]:
    """Puts the rules at the head of the user's message, as some models have no system role."""
    return {**row, "prompt": [{"role": "user", "content": "\n\n".join(part["content"] for part in row["prompt"])}]}


def sample(trainer: GRPOTrainer, messages: list[dict[str, str]]) -> str | None:
    """A reply, drawn as in training, or None if it was cut off."""
    model, tokenizer = trainer.model.eval(), trainer.processing_class
    prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt").to(model.device)
    with trainer.accelerator.autocast():
        output = model.generate(**prompt, **trainer.generation_kwargs)
    *ids, last = output[0, prompt["input_ids"].shape[1] :].tolist()
    return tokenizer.decode(ids) if last in trainer.eos_token_ids else None


def measure(trainer: GRPOTrainer, rows: list[dict[str, Any]]) -> str:
    """How it does on problems that it does not train on."""
    transformers.set_seed(trainer.args.seed)
    replies = [sample(trainer, row["prompt"]) for row in rows]
    rewards = text.reward(replies, **{name: [row[name] for row in rows] for name in rows[0]})
    cut_off = replies.count(None)
    return (
        f"of {len(rows)} replies: {cut_off} cut off, {rewards.count(-1) - cut_off} unreadable or illegal, "
        f"{rewards.count(0)} wrong, {rewards.count(1)} right"
    )


def main(arguments: list[str] | None = None) -> GRPOTrainer:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("model", help="a chat model's name on the Hub, or its folder")
    parser.add_argument("--game", choices=GAMES, default="turning_points", help="on 4x4")
    parser.add_argument("--table", action="store_true", help="take problems from every stage, by the game's tablebase")
    parser.add_argument("--steps", type=int, default=1000, help="of the optimizer")
    parser.add_argument("--problems", type=int, default=4, help="in a step")
    parser.add_argument("--generations", type=int, default=8, help="replies to each problem")
    parser.add_argument("--tokens", type=int, default=256, help="the most in a reply")
    parser.add_argument("--rate", type=float, default=1e-6, help="the learning rate")
    parser.add_argument("--held-out", type=int, default=200, help="problems to measure on")
    parser.add_argument("--out", default="runs/grpo", help="the folder for the trained model")
    parser.add_argument("--seed", type=int, default=0, help="fixes the problems and the samples")
    given = parser.parse_args(arguments)
    if min(given.steps, given.problems, given.held_out) < 1:
        parser.error("--steps, --problems and --held-out must be at least 1")

    count = given.held_out + given.steps * given.problems
    try:
        rows = [without_system(row) for row in text.problems(GAMES[given.game], count, given.seed, table=given.table)]
    except qt.QuarterturnError as error:
        parser.error(str(error))
    held_out, practice = rows[: given.held_out], datasets.Dataset.from_list(rows[given.held_out :])
    settings = GRPOConfig(
        output_dir=given.out,
        max_steps=given.steps,
        per_device_train_batch_size=given.generations,
        gradient_accumulation_steps=given.problems,
        num_generations=given.generations,
        max_completion_length=given.tokens,
        learning_rate=given.rate,
        seed=given.seed,
        logging_steps=1,
        use_cpu=not torch.accelerator.is_available(),
        # TRL would turn it on anywhere, and where it is emulated it is many times slower.
        bf16=torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False),
        activation_checkpointing=torch.accelerator.is_available(),  # a CPU is shorter of time than of memory
        report_to="none",
    )
    trainer = GRPOTrainer(given.model, reward_funcs=text.reward, args=settings, train_dataset=practice)
    before = measure(trainer, held_out)
    trainer.train()
    trainer.save_model()
    print(f"before: {before}\nafter: {measure(trainer, held_out)}")
    return trainer


if __name__ == "__main__":
    main()
