"""Write the made-up records.tsv and test.tsv beside this script, the same bytes on each run."""

import random
from pathlib import Path

SEED = 1
BOOKS = "https://example.org/books/"
KEYWORDS = "https://example.org/keywords/"
HEADINGS = "https://example.org/headings/"

# Under each broad heading: (weight, keywords, headings, what the title calls the topic).
TOPICS = {
    "physical-sciences": [
        (13, "gases mechanics", "gas-mechanics", "the flow of gases"),
        (11, "water mechanics", "hydraulics", "flow in pipes and channels"),
        (10, "gases heat", "thermodynamics", "hot gases"),
        (8, "water heat", "thermodynamics", "boiling and freezing"),
        (4, "heat", "thermodynamics", "heat and work"),
        (5, "mechanics physics", "physical-sciences", "the laws of motion"),
        (9, "weather", "meteorology", "wind and rain"),
        (9, "coal geology", "geology", "coal seams"),
        (8, "mining geology", "geology", "ore deposits"),
    ],
    "astronomy": [
        (9, "mercury planets", "mercury-planet", "the innermost planet"),
        (3, "mercury planets astronomy", "mercury-planet", "transits of Mercury"),
        (12, "planets", "solar-system", "the planets"),
        (10, "planets mechanics", "celestial-mechanics", "planetary orbits"),
        (9, "stars", "stars", "the stars"),
    ],
    "environmental-protection": [
        (11, "gases pollution", "air-pollution", "smoke and fumes"),
        (11, "water pollution", "water-pollution", "polluted rivers"),
        (8, "pollution", "environmental-protection", "pollution control"),
    ],
    "industry": [
        (13, "coal mining", "coal-mining", "the collieries"),
        (11, "coal combustion", "fuels", "coal firing"),
        (5, "gases combustion", "fuels", "gas burners"),
        (11, "mining safety", "occupational-safety", "mine rescue"),
        (6, "mercury", "quicksilver", "quicksilver"),
        (2, "mercury metals", "quicksilver", "amalgams"),
        (2, "mercury measurement", "quicksilver", "mercury in instruments"),
        (2, "mercury materials", "quicksilver", "the properties of mercury"),
        (2, "mercury mining", "quicksilver", "cinnabar mines"),
        (7, "metals engineering", "industry", "the metal trades"),
        (13, "solar-cells", "solar-energy electricity-generation", "power from sunlight"),
    ],
    "farming": [
        (10, "fruits", "fruit-and-vegetable-growing", "orchard fruit"),
        (10, "vegetables", "fruit-and-vegetable-growing", "root and leaf crops"),
        (9, "bees", "apiculture", "the hive"),
        (5, "cereals agriculture", "farming", "wheat and barley"),
    ],
    "transportation": [
        (11, "boats", "sailing-boats", "small boats"),
        (11, "boats", "motor-boats", "small boats"),
        (10, "railways", "railroads", "the railways"),
        (9, "bridges", "bridges", "bridge building"),
    ],
}
TITLES = [
    "{}",
    "understanding {}",
    "lectures on {}",
    "a first book on {}",
    "notes on {}",
    "studies of {}",
]
VAGUE = {"history": "a history of {}", "handbooks": "a handbook of {}"}

# Books that no rule can convert: no dually indexed record has the keyword, or it is too vague.
UNCONVERTIBLE = [
    ("Pendulums and escapements", {"clocks"}, set()),
    ("Repairing old clocks", {"clocks"}, set()),
    ("Lights along the coast", {"lighthouses"}, set()),
    ("Towers on the rocks", {"lighthouses"}, set()),
    ("A century of invention", {"history"}, set()),
    ("Milestones of discovery", {"history"}, set()),
    ("Useful tables and formulae", {"handbooks"}, set()),
    ("The workshop companion", {"handbooks"}, set()),
]


def make_book(rng, field, topic):
    """Return the title, keywords and headings of a book on the topic."""
    _, keywords, headings, subject = topic
    source, target = set(keywords.split()), set(headings.split())
    neighbours = [other for other in TOPICS[field] if source.isdisjoint(other[1].split())]

    if neighbours and rng.random() < 0.10:
        _, keywords, headings, second = rng.choice(neighbours)
        source.update(keywords.split())
        target.update(headings.split())
        subject += f", with {second}"

    title = rng.choice(TITLES)
    if rng.random() < 0.25:
        keyword, title = rng.choice(list(VAGUE.items()))
        source.add(keyword)

    # Indexers vary: a heading is left out, replaced by the broad one, or added.
    if rng.random() < 0.06:
        if neighbours and rng.random() < 0.4:
            target.add(rng.choice(neighbours)[2].split()[0])
        else:
            target.remove(rng.choice(sorted(target)))
            target = target or {field}

    title = title.format(subject)
    return title[0].upper() + title[1:], source, target


def make_books(rng, count):
    """Deal topics like cards, so that even a small file has each in proportion to its weight."""
    deck = [(field, topic) for field in TOPICS for topic in TOPICS[field] for _ in range(topic[0])]
    return [make_book(rng, *deck[i * len(deck) // count]) for i in range(count)]


def write(name, books, first_number):
    lines = ["record\ttitle\tsource\ttarget"]
    for number, (title, source, target) in enumerate(books, first_number):
        keywords = " ".join(KEYWORDS + concept for concept in sorted(source))
        headings = " ".join(HEADINGS + concept for concept in sorted(target))
        lines.append(f"{BOOKS}{number:04}\t{title}\t{keywords}\t{headings}")
    Path(__file__).with_name(name).write_text("\n".join(lines) + "\n", "utf-8", newline="\n")


def main():
    rng = random.Random(SEED)
    to_convert = [(title, source, set()) for title, source, _ in make_books(rng, 52)]
    records = make_books(rng, 600) + to_convert + UNCONVERTIBLE
    test = make_books(rng, 200)
    rng.shuffle(records)
    rng.shuffle(test)
    write("records.tsv", records, 1)
    write("test.tsv", test, len(records) + 1)


if __name__ == "__main__":
    main()
