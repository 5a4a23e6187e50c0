use tenon_script_bindgen::{Api, emit, glue};

fn main() -> anyhow::Result<()> {
    // Boa parses JSON by recursion with large frames, and overflows the default stack some 60 levels down.
    println!("cargo::rustc-link-arg=-zstack-size={}", 8 << 20);
    emit("glue.rs", &glue(&Api::read("../../../wit")?)?)
}
