//! Formatting macros over `tenon:kernel/log`.

/// Logs an error, which shows by default.
#[macro_export]
macro_rules! error {
    ($($format:tt)+) => { $crate::log::write($crate::log::Level::Error, &::std::format!($($format)+)) };
}

/// Logs a warning, which shows by default.
#[macro_export]
macro_rules! warn {
    ($($format:tt)+) => { $crate::log::write($crate::log::Level::Warn, &::std::format!($($format)+)) };
}

/// Logs for `TENON_LOG=info`.
#[macro_export]
macro_rules! info {
    ($($format:tt)+) => { $crate::log::write($crate::log::Level::Info, &::std::format!($($format)+)) };
}

/// Logs for `TENON_LOG=debug`.
#[macro_export]
macro_rules! debug {
    ($($format:tt)+) => { $crate::log::write($crate::log::Level::Debug, &::std::format!($($format)+)) };
}
