//! Running the binary in a scratch folder, and comparing numbers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use pcimage::Model;
use pcimage::methods::{AnySolution, Cca, Pca};

pub const PCIMAGE: &str = env!("CARGO_BIN_EXE_pcimage");

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// An empty folder but for `samples`, a link to the sample scenes.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("sample_scenes"),
            folder.path().join("samples"),
        )
        .unwrap();
        Self(folder)
    }

    /// A path inside, whose folder is made.
    pub fn at(&self, name: &str) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.at(name), content).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.at(name)).unwrap()
    }

    /// A shell that runs `before` and then becomes `pcimage arguments`, so that patterns expand as they do for users.
    pub fn command(&self, before: &str, arguments: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("{before}\nexec \"$0\" {arguments}")).arg(PCIMAGE).current_dir(self.0.path());
        shell
    }

    pub fn launch(&self, arguments: &str) -> Output {
        self.command("", arguments).output().unwrap()
    }

    /// What a successful run prints.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        let done = self.launch(arguments);
        assert!(done.status.success(), "pcimage {arguments}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    #[track_caller]
    pub fn model(&self, arguments: &str) -> Model {
        Model::from_json(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// The model of a run of one method.
    #[track_caller]
    pub fn fitted<S: AnySolution>(&self, arguments: &str) -> Model<S> {
        self.model(arguments).into_typed().expect("a model of that method")
    }

    #[track_caller]
    pub fn pca(&self, arguments: &str) -> Model<Pca> {
        self.fitted(arguments)
    }

    #[track_caller]
    pub fn cca(&self, arguments: &str) -> Model<Cca> {
        self.fitted(arguments)
    }

    /// Returns the message.
    #[track_caller]
    pub fn refused(&self, arguments: &str, naming: &str) -> String {
        assert_refusal(&self.launch(arguments), naming)
    }

    /// Runs a command with a budget, and checks that the process takes at most 100 MiB more. Only Linux tells that.
    #[track_caller]
    pub fn assert_memory_within(&self, budget_mib: usize, arguments: &str) {
        let mut child = self.command("", &format!("{arguments} --memory {budget_mib}M >/dev/null")).spawn().unwrap();
        let mut peak_kib: usize = 0;
        while child.try_wait().unwrap().is_none() {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
            let highest = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
            peak_kib = highest.map_or(peak_kib, |text| text.trim().parse().unwrap());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        assert!(child.wait().unwrap().success(), "{arguments}");
        let peak_mib = peak_kib >> 10;
        println!("{peak_mib} MiB: {arguments}");
        assert!(peak_mib <= budget_mib + 100, "{arguments}: {peak_mib} MiB");
        assert!(peak_mib > 0 || !cfg!(target_os = "linux"), "{arguments}: not measured");
    }

    /// Every file under a folder, hidden ones too, with its bytes.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entry = |entry: std::io::Result<std::fs::DirEntry>| {
            let entry = entry.unwrap();
            (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap_or_default())
        };
        std::fs::read_dir(self.at(folder)).unwrap().map(entry).collect()
    }

    pub fn listing(&self, folder: &str) -> String {
        self.snapshot(folder).into_keys().collect::<Vec<_>>().join(" ")
    }
}

#[track_caller]
pub fn assert_refusal(done: &Output, naming: &str) -> String {
    let message = String::from_utf8_lossy(&done.stderr).into_owned();
    assert!(matches!(done.status.code(), Some(1 | 2)), "{}: {message}", done.status);
    assert!(message.contains(naming), "expected {naming:?} in: {message}");
    message
}

#[track_caller]
pub fn assert_close(found: impl IntoIterator<Item = f64>, expected: impl IntoIterator<Item = f64>, tolerance: f64) {
    let (found, expected): (Vec<f64>, Vec<f64>) = (found.into_iter().collect(), expected.into_iter().collect());
    assert_eq!(found.len(), expected.len());
    for (index, (a, b)) in found.into_iter().zip(expected).enumerate() {
        assert!((a - b).abs() <= tolerance || a.is_nan() && b.is_nan(), "at {index}: found {a}, expected {b}");
    }
}

pub fn names<S>(model: &Model<S>) -> String {
    model.bands.iter().map(|band| band.name.as_str()).collect::<Vec<_>>().join(" ")
}

pub fn variances(model: &Model<Pca>) -> Vec<f64> {
    model.components.iter().map(|component| component.variance).collect()
}

#[track_caller]
pub fn reason<'a, S>(model: &'a Model<S>, name: &str) -> &'a str {
    &model
        .skipped
        .iter()
        .find(|skip| skip.name.ends_with(name))
        .unwrap_or_else(|| panic!("{name} is not in {:?}", model.skipped))
        .reason
}
