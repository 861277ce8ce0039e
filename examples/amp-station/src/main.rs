//! One station of AMp, and the adapter through which `rendez drive` speaks to it.

mod frames;
mod membership;
mod queue;
mod station;
mod transmission;

use serde_json::{Value, from_value, json};
use station::{Output, Station};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut station = Station::new();
    for line in std::io::stdin().lines() {
        let mut line: Value = serde_json::from_str(&line?)?;
        let message = line["message"].take();
        match line["in"].as_str() {
            Some("up") => station.request(from_value(message)?),
            Some("rx") => station.receive(from_value(message)?),
            Some("life") => station.crash(),
            _ if line["reset"] == true => station = Station::new(),
            _ => station.tick(),
        }
        for output in station.take_outputs() {
            match output {
                Output::ToUser(notice) => println!("{}", json!({"out": "up", "message": notice})),
                Output::ToNetwork(frame) => println!("{}", json!({"out": "tx", "message": frame})),
            }
        }
        println!(r#"{{"done": true}}"#);
    }
    Ok(())
}
