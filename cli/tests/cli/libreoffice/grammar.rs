//! Generates formats from the grammar in `docs/rows.md`, and values to format with them.

use fastrand::Rng;

use crate::sheets::Cell;

const WORDS: [&str; 21] = [
    "\"INV-\"",
    "\"R&D \"",
    "\"/\"",
    "\".\"",
    "\" EUR\"",
    "\"%\"",
    "\"k\"",
    "\"No.  \"",
    "\"0;#\"",
    "\"m²\"",
    "\\-",
    "\\ ",
    "\\h",
    "\\/",
    "-",
    " ",
    "(",
    ")",
    "$",
    "€",
    "_)",
];
const CURRENCIES: [&str; 3] = ["[$€-407]", "[$£-809]", "[$CHF]"];
/// Many end in a half, where rounding differs.
pub(super) const NUMBERS: [f64; 24] = [
    0.0,
    1.0,
    7.0,
    0.5,
    2.5,
    1.005,
    10.155,
    2.675,
    8.345,
    0.285,
    0.145,
    1.45,
    0.004,
    999.995,
    1280.5,
    1500.0,
    2_026_007.0,
    123_456.891,
    1_234_567_000.0,
    -1.005,
    -9.5,
    -1280.0,
    -0.004,
    -2_500_000.0,
];
/// Days since 1899, each with a time that has no fraction of a second.
pub(super) const MOMENTS: [f64; 5] = [
    46_357.0,
    46_026.375,
    36_585.5,
    25_569.0 + 47_109.0 / 86_400.0,
    46_387.0 + 86_399.0 / 86_400.0,
];

fn pick<'a>(rng: &mut Rng, all: &[&'a str]) -> &'a str {
    all[rng.usize(..all.len())]
}

fn words(rng: &mut Rng) -> String {
    (0..[0, 0, 1, 1, 2][rng.usize(..5)]).map(|_| pick(rng, &WORDS)).collect()
}

fn digits(rng: &mut Rng, is_percentage: bool) -> String {
    let is_grouped = rng.u8(..3) == 0;
    let counts =
        [rng.usize(..4), if is_grouped { 0 } else { rng.usize(..6) / 4 * 2 }, rng.usize(..6)];
    let mut places =
        ["#", "?", "0"].iter().zip(counts).map(|(it, count)| it.repeat(count)).collect::<String>();
    places.extend(places.is_empty().then_some('0'));

    let mut code = String::new();
    for (at, place) in places.char_indices() {
        if at > 0 && is_grouped && (places.len() - at) % 3 == 0 {
            code.push(',');
        } else if at > 0 && !is_grouped && rng.u8(..8) == 0 {
            code += pick(rng, &WORDS);
        }
        code.push(place);
    }
    code += pick(rng, &["", "", ".0", ".00", ".00", ".000", ".0#", ".00##", ".##"]);
    code + pick(
        rng,
        if is_percentage { &["%", "\\ %"] } else { &["", "", "", "", "", "", ",", ",,"] },
    )
}

fn section(rng: &mut Rng, is_percentage: bool, may_be_words: bool) -> String {
    let body = match rng.u8(..8) {
        0 if !is_percentage => "General".to_owned(),
        1 if may_be_words => String::new(),
        _ => digits(rng, is_percentage),
    };
    let (color, fill) =
        (pick(rng, &["", "", "", "[Red]", "[Blue]"]), pick(rng, &["", "", "", "* "]));
    let mut around = [words(rng), words(rng)];
    if !is_percentage && rng.u8(..4) == 0 {
        around[rng.usize(..2)] += pick(rng, &CURRENCIES);
    }
    let section = format!("{color}{}{fill}{body}{}", around[0], around[1]);
    if section.trim().is_empty() { String::new() } else { section }
}

fn calendar(rng: &mut Rng) -> String {
    let language = pick(rng, &["", "", "[$-409]", "[$-809]"]);
    let count = if language.is_empty() { 2 } else { 4 };
    let mut parts = vec![
        pick(rng, &["yy", "yyyy"]),
        pick(rng, &["m", "mm", "mmm", "mmmm"][..count]),
        pick(rng, &["d", "dd", "ddd", "dddd"][..count]),
    ];
    rng.shuffle(&mut parts);
    let between = pick(rng, &["-", "/", ".", ", ", " ", "", "\\-", "\" de \""]);
    let day = parts[..rng.usize(1..=3).max(rng.usize(1..=3))].join(between);
    let time = [&["h", "hh"][..], &["", ":mm", ":mm", ":mm:ss"], &["", "", " AM/PM"]]
        .map(|it| pick(rng, it))
        .concat();
    let body = match rng.u8(..8) {
        0 => time,
        1 => format!("[h]{}", pick(rng, &["", ":mm", ":mm:ss"])),
        2 | 3 => format!("{day} {time}"),
        _ => day,
    };
    format!("{language}{}{body}{}{}", words(rng), words(rng), pick(rng, &["", "", ";@"]))
}

/// Generates some cells that share one format of the grammar.
pub(super) fn cells(rng: &mut Rng) -> Vec<Cell> {
    if rng.u8(..4) == 0 {
        let code = &*calendar(rng).leak();
        return MOMENTS.map(|value| Cell::Number(value, code)).into();
    }
    let count = [1, 1, 1, 2, 3, 4][rng.usize(..6)];
    let is_percentage = rng.u8(..6) == 0;
    let mut sections: Vec<_> =
        (0..count.min(3)).map(|at| section(rng, is_percentage, at == 2)).collect();
    if count == 4 || rng.u8(..6) == 0 {
        sections.push(format!("{}@{}", words(rng), words(rng)));
    }
    let code = &*sections.join(";").leak();
    // A negative number that its own section rounds to zero is refused.
    let values = NUMBERS.iter().filter(|value| count == 1 || **value >= 0.0 || **value < -1e6);
    let numbers =
        rng.choose_multiple(values, 7).into_iter().map(|value| Cell::Number(*value, code));
    numbers.chain([Cell::Formatted("007", code)]).collect()
}

/// Generates some cells with a format of the grammar that has one part added or removed.
pub(super) fn cells_near_the_grammar(rng: &mut Rng) -> Vec<Cell> {
    const PARTS: [&str; 28] = [
        "0", "#", "?", ".", ",", "%", "/", ":", ";", "@", "E+00", " EUR", "General", "d", "m", "h",
        "s", "yy", "[>9]", "[Red]", "[$-407]", "[$-F800]", "[m]", "*-", "\"", "\\", "AM/PM", "'",
    ];
    let (Cell::Number(_, code) | Cell::Formatted(_, code)) = cells(rng)[0] else { unreachable!() };
    let mut code: Vec<_> = code.chars().collect();
    let at = rng.usize(..code.len());
    if rng.u8(..3) == 0 && code.len() > 1 {
        code.remove(at);
    } else {
        code.splice(at..at, pick(rng, &PARTS).chars());
    }
    let code = &*String::from_iter(code).leak();
    let values =
        [rng.choice(NUMBERS), rng.choice(NUMBERS), rng.choice(MOMENTS)].into_iter().flatten();
    values.map(|value| Cell::Number(value, code)).chain([Cell::Formatted("007", code)]).collect()
}
