"""Publishes plain rules for every corpus, and prints how they do beside the peer.

python benchmarks/publishing.py [--shared FOLDER] [CORPUS ...]
"""

import re
from statistics import mean

from harness import run, show, splits

import skosalign


def main() -> None:
    titles = "Corpus,F1,Promised F1,Peer F1,Ratio,Rules,Branches per record,Publish s"
    show(titles.split(","), header=True)
    ratios = []
    for split in splits(__doc__):
        train, plain = split.work / "train.tsv", split.work / "plain.rdf"
        split.learn()
        options = "--records", train, "--best-f1", "-o", plain
        publish = run("-m", "skosalign", "publish", "-q", split.rules, *options)
        split.translate(rules=plain)
        split.peer()
        ours, theirs = split.score("ours.tsv")["f1"], split.score("peer.tsv")["f1"]
        precision, recall = map(
            int, re.search(r"(\d+)% precision and (\d+)%", publish.output).groups()
        )
        promised = 2 * precision * recall / (precision + recall) / 100
        rules = skosalign.read_alignment(plain)
        branches = sum(len(rule.left.branches) for rule in rules)
        ratios.append(ours / theirs)
        figures = f"{ours:.3f} {promised:.2f} {theirs:.3f} {ratios[-1]:.3f} {len(rules):,}"
        per_record = branches / len(skosalign.read_records(train))
        show([split.corpus.name, *figures.split(), f"{per_record:.3f}", f"{publish.seconds:.0f}"])
    print(f"\nF1 over the peer's: {mean(ratios):.3f} on average")


if __name__ == "__main__":
    main()
