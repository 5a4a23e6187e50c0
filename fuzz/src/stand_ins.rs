//! What the modules in `sources.rs` expect of the host, the clock and their own crates.

pub mod files {
    use std::cell::RefCell;

    pub use sdk::files::write;

    thread_local!(pub static CONTENT: RefCell<Vec<u8>> = RefCell::default());

    pub async fn read(_: &(), _path: String, offset: u64, length: u64) -> sdk::Result<Vec<u8>> {
        Ok(CONTENT.with_borrow(|it| it.iter().skip(offset as usize).take(length as usize).copied().collect()))
    }
}

pub mod scopes {
    pub fn own() {}
}

pub mod urls {
    pub struct Url {
        pub text: String,
    }

    pub fn parse(text: &str, base: Option<&str>) -> Result<Url, url::ParseError> {
        let base = base.map(url::Url::parse).transpose()?;
        Ok(Url { text: url::Url::options().base_url(base.as_ref()).parse(text)?.into() })
    }
}

pub mod variables {
    pub use tenon_config::Environment;
}

pub mod view {
    pub fn redraw_pause(_bytes: usize) -> std::time::Duration {
        std::time::Duration::ZERO
    }
}
