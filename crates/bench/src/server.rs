//! Driving the Spring Boot application over loopback.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use siphon_harness::process::{Finished, Invocation, tail};

use crate::orphans;

/// A query that goes through Tomcat, Hibernate, H2 and Jackson.
const QUERY: &str = "/items/below/30";

pub struct Server {
    port: u16,
    limit: Duration,
}

/// Starts `command` in `dir`, calls `client` once it listens, and terminates it.
pub fn serve<T>(
    command: &Invocation,
    dir: &Path,
    limit: Duration,
    client: impl FnOnce(&Server) -> Result<T>,
) -> Result<(T, Finished)> {
    let number_in = |file| fs::read_to_string(dir.join(file)).ok()?.parse::<u32>().ok();
    thread::scope(|scope| {
        let process = scope.spawn(|| command.run(dir, limit));
        while !process.is_finished() && number_in("port").is_none() {
            thread::sleep(Duration::from_millis(2));
        }
        let port = number_in("port").filter(|_| !process.is_finished());
        let result = port.context("it never listened").and_then(|port| client(&Server { port: port as u16, limit }));
        if let Some(id) = number_in("pid").filter(|_| !process.is_finished()) {
            orphans::signal(id, libc::SIGTERM);
        }
        let run = process.join().expect("running a command does not panic")?;
        let report = || format!("{}\n{}{}  $ {command}", run.ending(), tail(&run.stdout), tail(&run.stderr));
        let result = result.with_context(report)?;
        ensure!(!run.timed_out, report());
        Ok((result, run))
    })
}

impl Server {
    pub fn query(&self) -> Result<String> {
        self.request(&format!("GET {QUERY}"), "")
    }

    /// Gives the query something to find.
    pub fn stock(&self) -> Result<()> {
        let item = |number| format!(r#"{{"name": "item {number}", "price": {}}}"#, number * 37 % 50);
        (0..100).try_for_each(|number| self.request("POST /items", &item(number)).map(drop))
    }

    /// Has `wrk` send the query for a while. Returns the responses per second and the 99th-percentile latency in ms.
    pub fn load(&self, seconds: u32) -> Result<[f64; 2]> {
        let wrk = Invocation::new("wrk").args(["--threads=1", "--connections=8", "--latency", "--timeout=60"]);
        let wrk = wrk.arg(format!("--duration={seconds}")).arg(format!("http://127.0.0.1:{}{QUERY}", self.port));
        let report = wrk.succeed(Path::new("/"), self.limit)?.stdout;
        read_wrk(&report).with_context(|| format!("some requests failed:\n{report}"))
    }

    /// The body of the response, which must be a success.
    fn request(&self, line: &str, body: &str) -> Result<String> {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        let headers = format!("Content-Type: application/json\r\nContent-Length: {}", body.len());
        stream.write_all(format!("{line} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes())?;
        let mut response = String::new();
        stream.read_to_string(&mut response)?;
        let parts = response.split_once("\r\n\r\n").filter(|(head, _)| head.starts_with("HTTP/1.1 200"));
        Ok(parts.with_context(|| format!("`{line}` got: {response}"))?.1.into())
    }
}

fn read_wrk(report: &str) -> Option<[f64; 2]> {
    let field = |name| report.lines().find_map(|line| Some(line.trim().strip_prefix(name)?.trim()));
    if field("Non-2xx").or(field("Socket errors")).is_some() {
        return None;
    }
    let latency = field("99%")?;
    let in_unit = |(unit, ms): (&str, f64)| Some(latency.strip_suffix(unit)?.parse::<f64>().ok()? * ms);
    let latency = [("us", 1e-3), ("ms", 1.), ("s", 1e3)].into_iter().find_map(in_unit)?;
    Some([field("Requests/sec:")?.parse().ok()?, latency])
}

#[test]
fn reads_the_report_of_wrk() {
    let report = |latency, rest| format!("     90%    1.00ms\n     99%  {latency}\n{rest}Requests/sec:   1250.50\n");
    assert_eq!(read_wrk(&report("500.00us", "")), Some([1250.5, 0.5]));
    assert_eq!(read_wrk(&report("1.50s ", "")), Some([1250.5, 1500.]));
    assert_eq!(read_wrk(&report("7.00ms", "  Non-2xx or 3xx responses: 3\n")), None);
}
