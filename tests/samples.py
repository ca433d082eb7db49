"""Small made-up corpora, and plain reference computations, that many tests share."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parent.parent
FILLER = [
    "the",
    "a",
    "film",
    "story",
    "was",
    "is",
    "and",
    "plot",
    "actor",
    "scene",
    "music",
    "ending",
    "of",
    "this",
    "with",
    "pad",
    "didn't",
    "it",
]
CUES = {"negative": ["awful", "boring", "dull"], "positive": ["great", "wonderful", "moving"]}
FILLER_ZH = ["今天", "我们", "电影", "天气", "朋友", "工作", "晚上", "觉得", "真的", "这个"]
CUES_ZH = {"angry": ["生气", "讨厌"], "happy": ["开心", "喜欢"], "sad": ["难过", "伤心"]}


def corpus(count, seed=0, cues=CUES, filler=FILLER, space=" "):
    """Texts of filler words with one planted cue each, and their labels."""
    rng = np.random.default_rng(seed)
    labels = [list(cues)[row % len(cues)] for row in range(count)]
    texts = []
    for label in labels:
        words = [*rng.choice(filler, rng.integers(4, 14)), rng.choice(cues[label])]
        texts.append(space.join(rng.permutation(words)) + ".")
    return texts, labels


def write_csv(path, texts, labels, **columns):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text", "label", *columns], *zip(texts, labels, *columns.values())])
    return path


def loop_deltas(apply, variables, ids, length):
    """Original minus occluded logits [length, classes] of one text, a word at a time."""
    lengths = np.array([length])
    logits = np.asarray(apply(variables, ids[None], lengths), float)[0]
    hidden = [np.where(np.arange(len(ids)) == at, 0, ids) for at in range(length)]
    occluded = [np.asarray(apply(variables, row[None], lengths), float)[0] for row in hidden]
    return logits - np.reshape(occluded, (length, len(logits)))


def python(*arguments, devices=1, check=True, **options):
    """Runs Python in a process of its own, with that many simulated devices."""
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices)}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


def copy_of_checkout(folder):
    """Copies the files that git does not ignore, so that building them leaves nothing in the checkout."""
    for name in run("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def run(*command, check=True, **options):
    """Runs a program, and gives what it printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout.strip()
