//! Reads the values of flags. An error is what the user is told after the flag's name.

use super::ConstantRange;
use rendez_compiler::normalized;
use std::time::Duration;

const LEAST_MEMORY: u64 = 1 << 20;

/// As in `Losses=3`.
pub fn definition(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=EXPR")?;
    Ok((name.trim().into(), value.into()))
}

/// As in `Timeout=1..100`.
pub fn constant_range(text: &str) -> Result<ConstantRange, String> {
    const FORM: &str = "write it as NAME=LOW..HIGH, as in Timeout=1..100";
    let (name, range) = text.split_once('=').ok_or(FORM)?;
    let (low, high) = range.split_once("..").ok_or(FORM)?;
    let number = |text: &str| text.trim().parse::<i64>().map_err(|_| format!("`{text}` is no 64-bit integer; {FORM}"));
    let low = number(low)?;
    let high = number(high)?;
    if low > high {
        return Err(format!("the range is empty; write the lower end first, as in {high}..{low}"));
    }
    Ok(ConstantRange { name: normalized(name.trim()), low, high })
}

/// As in `512M`.
pub fn size(text: &str) -> Result<u64, String> {
    let in_powers_of_two = parse_size::Config::new().with_binary();
    let bytes = in_powers_of_two.parse_size(text).map_err(|error| format!("{error}; write it as 512M or 8G"))?;
    if bytes < LEAST_MEMORY {
        return Err("that is less than 1M; is the unit missing?".into());
    }
    Ok(bytes)
}

/// As in `30s`.
pub fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|error| error.to_string())
}

/// Splits at the commas that stand outside an index, as in `a,cell[1, 2]`, and drops the spaces.
pub fn instance_list(text: &str) -> Result<Vec<String>, String> {
    let mut names = Vec::new();
    let mut name = String::new();
    let mut open_brackets = 0;
    for letter in text.chars() {
        match letter {
            '[' => open_brackets += 1,
            ']' => open_brackets -= 1,
            _ => {}
        }
        if letter == ',' && open_brackets == 0 {
            names.push(std::mem::take(&mut name));
        } else if letter != ' ' {
            name.push(letter);
        }
    }
    names.push(name);
    Ok(names)
}
