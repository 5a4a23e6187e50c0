//! The ways to say when, and the next time that each gives.

use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::civil::{Date, Time};
use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use tenon_sdk::serde_json::{self, Map, Value};
use tenon_sdk::{Error, Result};

const FORMS: [&str; 6] = ["after_seconds", "every_seconds", "at", "daily", "weekly", "cron"];
const MAX_RULE_BYTES: usize = 512;

/// As the model wrote it, which is also how it is logged and listed.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Rule {
    AfterSeconds(u32),
    EverySeconds(u32),
    At(Moment),
    Daily { time: String, time_zone: String },
    Weekly { time: String, time_zone: String, weekdays: Vec<u8> },
    Cron { expression: String, time_zone: String },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged, expecting = "give an RFC 3339 text with an offset, or {date, time, time_zone}")]
pub enum Moment {
    Absolute(String),
    Local { date: String, time: String, time_zone: String },
}

impl Rule {
    /// The one that a tool's arguments give, if any.
    pub fn among(mut arguments: Map<String, Value>) -> Result<Option<Self>> {
        // Some models fill in every argument, with an empty value for those they mean to omit.
        let is_empty = |it: &Value| it.is_null() || *it == 0 || *it == "" || *it == Value::Object(Map::new());
        arguments.retain(|name, value| FORMS.contains(&name.as_str()) && !is_empty(value));
        let Some(form) = arguments.keys().next().cloned() else { return Ok(None) };
        if arguments.len() > 1 {
            return Err(Self::not_one());
        }
        let rule = Value::Object(arguments);
        if rule.to_string().len() > MAX_RULE_BYTES {
            return Err(invalid(format!("`{form}` may have {MAX_RULE_BYTES} bytes")));
        }
        serde_json::from_value(rule).map_err(|error| invalid(format!("`{form}`: {error}")))
    }

    pub fn not_one() -> Error {
        invalid(format!("give exactly one of {}", FORMS.join(", ")))
    }

    pub fn first(&self, now: Timestamp, min_interval_seconds: u32) -> Result<Timestamp> {
        let first = match self {
            Self::EverySeconds(seconds) if *seconds < min_interval_seconds => {
                return Err(invalid(format!("`every_seconds` must be at least {min_interval_seconds}")));
            }
            Self::AfterSeconds(seconds) | Self::EverySeconds(seconds) => later(now, (*seconds).into())?,
            Self::At(moment) => moment.timestamp()?,
            _ => self.on_the_calendar(now)?,
        };
        if first <= now {
            return Err(invalid(format!("{first} has passed; it is now {now:.0}")));
        }
        Ok(first)
    }

    /// The time after `due` that is still to come. Those that were missed are skipped.
    pub fn following(&self, due: Timestamp, now: Timestamp) -> Option<Timestamp> {
        match *self {
            Self::AfterSeconds(_) | Self::At(_) => None,
            Self::EverySeconds(seconds) => {
                let missed = now.duration_since(due).as_secs().checked_div(seconds.into())?;
                later(due, (missed + 1) * i64::from(seconds)).ok()
            }
            _ => self.on_the_calendar(now).ok(),
        }
    }

    /// In the rule's own zone, or else in UTC.
    pub fn show(&self, time: Timestamp) -> String {
        match self.zone_name().map(|name| time.in_tz(name)) {
            Some(Ok(local)) => format!("{local:.0}"),
            _ => format!("{time:.0}"),
        }
    }

    fn zone_name(&self) -> Option<&str> {
        match self {
            Self::Daily { time_zone, .. }
            | Self::Weekly { time_zone, .. }
            | Self::Cron { time_zone, .. }
            | Self::At(Moment::Local { time_zone, .. }) => Some(time_zone),
            _ => None,
        }
    }

    /// Daily and weekly rules go through cron as well, so that all treat a change of the clocks alike.
    fn on_the_calendar(&self, after: Timestamp) -> Result<Timestamp> {
        let at = |time: &str, days: &str| {
            clock(time).map(|time| format!("{} {} {} * * {days}", time.second(), time.minute(), time.hour()))
        };
        let (pattern, seconds) = match self {
            Self::Daily { time, .. } => (at(time, "*")?, Seconds::Required),
            Self::Weekly { time, weekdays, .. } => (at(time, &day_list(weekdays)?)?, Seconds::Required),
            Self::Cron { expression, .. } => (expression.clone(), Seconds::Disallowed),
            _ => return Err(Self::not_one()),
        };
        let parser = CronParser::builder().seconds(seconds).year(Year::Disallowed).sloppy_ranges(true);
        let cron =
            parser.fixed_time_rule(FixedTimeRule::NoWildcard).build().parse(&pattern).map_err(|error| {
                invalid(format!("{pattern:?} is not `minute hour day month weekday` ({error})"))
            })?;
        let after = after.to_zoned_datetime(zone(self.zone_name().unwrap_or_default())?);
        let next = cron.find_next_occurrence(&after, false);
        next.map(|next| next.timestamp()).map_err(|_| invalid(format!("{pattern:?} never comes round")))
    }
}

impl Moment {
    /// A local time that occurs twice means the first.
    fn timestamp(&self) -> Result<Timestamp> {
        match self {
            Self::Absolute(text) => text.parse().map_err(|_| {
                invalid(format!("{text:?} is not a time with an offset, such as 2030-01-31T09:00:00+01:00"))
            }),
            Self::Local { date, time, time_zone } => {
                let day: Date =
                    date.parse().map_err(|_| invalid(format!("{date:?} is no date as YYYY-MM-DD")))?;
                let local = zone(time_zone)?.to_ambiguous_timestamp(day.to_datetime(clock(time)?));
                if matches!(local.offset(), AmbiguousOffset::Gap { .. }) {
                    return Err(invalid(format!("the clocks of {time_zone} skip {time} on {date}")));
                }
                local.earlier().map_err(|error| invalid(error.to_string()))
            }
        }
    }
}

fn clock(text: &str) -> Result<Time> {
    // The parser would also take, and ignore, a date or an offset.
    let is_bare = text.bytes().all(|byte| byte.is_ascii_digit() || b":.".contains(&byte));
    let time = text.parse().ok().filter(|_| is_bare);
    time.ok_or_else(|| invalid(format!("{text:?} is no time of day as HH:MM or HH:MM:SS")))
}

fn zone(name: &str) -> Result<TimeZone> {
    TimeZone::get(name)
        .map_err(|_| invalid(format!("{name:?} is no IANA time zone, such as Europe/Berlin or UTC")))
}

fn day_list(weekdays: &[u8]) -> Result<String> {
    if weekdays.is_empty() || !weekdays.iter().all(|day| (1..=7).contains(day)) {
        return Err(invalid("`weekdays` lists days from 1, Monday, to 7, Sunday".into()));
    }
    Ok(weekdays.iter().map(|day| (day % 7).to_string()).collect::<Vec<_>>().join(","))
}

fn later(time: Timestamp, seconds: i64) -> Result<Timestamp> {
    time.checked_add(SignedDuration::from_secs(seconds)).map_err(|error| invalid(error.to_string()))
}

fn invalid(message: String) -> Error {
    Error::failed("INVALID_SCHEDULE", message)
}
