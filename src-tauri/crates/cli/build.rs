fn main() {
    // A clean Windows has no VC++ runtime. Tauri's build does the same for the app.
    static_vcruntime::metabuild();
    println!("cargo::rerun-if-changed=build.rs");
}
