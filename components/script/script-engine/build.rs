use tenon_script_bindgen::{Api, emit, glue};

fn main() -> anyhow::Result<()> {
    emit("glue.rs", &glue(&Api::read("../../../wit")?)?)
}
