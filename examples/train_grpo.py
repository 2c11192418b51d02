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


def measure(trainer: GRPOTrainer, rows: list[dict[str, Any]], tokens: int) -> str:
    """How it does on problems that it does not train on, with replies sampled as in training."""
    transformers.set_seed(trainer.args.seed)
    chat = transformers.pipeline("text-generation", trainer.model.eval(), tokenizer=trainer.processing_class)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    with trainer.accelerator.autocast():
        answers = chat(columns["prompt"], max_new_tokens=tokens, do_sample=True, temperature=1.0, top_k=0, top_p=1.0)
    rewards = text.reward([answer[0]["generated_text"] for answer in answers], **columns)
    return (
        f"of {len(rows)} replies, {len(rows) - rewards.count(-1)} had a legal move and {rewards.count(1)} a right one"
    )


def main(arguments: list[str] | None = None) -> GRPOTrainer:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("model", help="a chat model's name on the Hub, or its folder")
    parser.add_argument("--game", choices=GAMES, default="turning_points", help="on 4x4")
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

    rows = text.problems(GAMES[given.game], given.held_out + given.steps * given.problems, given.seed)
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
        activation_checkpointing=torch.accelerator.is_available(),  # a CPU is shorter of time than of memory
        report_to="none",
    )
    trainer = GRPOTrainer(given.model, reward_funcs=text.reward, args=settings, train_dataset=practice)
    before = measure(trainer, held_out, given.tokens)
    trainer.train()
    trainer.save_model()
    print(f"before: {before}\nafter: {measure(trainer, held_out, given.tokens)}")
    return trainer


if __name__ == "__main__":
    main()
