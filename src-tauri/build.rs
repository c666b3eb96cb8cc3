fn main() {
    // The UI is embedded, and each build of it has new file names.
    println!("cargo::rerun-if-changed=../ui/dist");
    tauri_build::build();
}
