//! No input causes a panic: real programs with a few words changed. `RENDEZ_MUTANTS` sets how many are tried.

const PROGRAMS: [&str; 7] = [
    include_str!("../../../tests/conformance/abp.scn"),
    include_str!("../../../tests/conformance/data.scn"),
    include_str!("../../../tests/conformance/patterns.scn"),
    include_str!("../../../tests/conformance/steps.scn"),
    include_str!("../../../tests/conformance/liveness.scn"),
    include_str!("../../../tests/language/values.scn"),
    include_str!("../../../tests/language/structure.scn"),
];
const ODD_VALUES: [&str; 10] =
    ["0", "-1", "9223372036854775807", "{}", "[]", "true", "state", "_", "[1, {2}]", "nowhere"];

#[test]
fn mutants_are_accepted_or_refused() {
    let count: u64 = std::env::var("RENDEZ_MUTANTS").map_or(300, |count| count.parse().unwrap());
    let (mut refused, mut crashes) = (0, Vec::new());
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = PROGRAMS[random.usize(..PROGRAMS.len())];
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let letters: Vec<char> = text.chars().collect();
        let mut pieces: Vec<String> =
            letters.chunk_by(|a, b| is_word(*a) && is_word(*b)).map(String::from_iter).collect();
        let is_name = |at: &usize| pieces[*at].starts_with(is_word) && !rendez_syntax::lexer::is_keyword(&pieces[*at]);
        let names: Vec<usize> = (0..pieces.len()).filter(is_name).collect();
        for _ in 0..random.usize(1..5) {
            let (target, other) = (names[random.usize(..names.len())], names[random.usize(..names.len())]);
            pieces[target] = if random.u8(..5) == 0 {
                ODD_VALUES[random.usize(..ODD_VALUES.len())].into()
            } else {
                pieces[other].clone()
            };
        }
        match std::panic::catch_unwind(|| super::check(&pieces.concat())) {
            Ok(said) => refused += u64::from(said.contains("error")),
            Err(_) => crashes.push(seed),
        }
    }
    assert_eq!(crashes, [0u64; 0], "the seeds that panic");
    assert!(refused > count / 2 && refused < count, "{refused} of {count} were refused");
}
