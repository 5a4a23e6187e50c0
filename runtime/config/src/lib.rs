//! Rows, grants and the layers that compose them.

mod row;

pub use row::{Budget, FileAccess, Grants, HttpGrant, Row, Source};
