//! A metadata file as a tree of named texts, whether it was written as XML, as JSON or as `KEY = VALUE` lines.

use quick_xml::events::{BytesStart, Event};
use serde_json::Value;

/// A metadata file, read.
pub struct Document {
    pub file_name: String,
    /// The root, and then every element in the order of the file. A flat list makes any depth harmless.
    elements: Vec<Element>,
    /// The elements that are still open, while the file is being read.
    open: Vec<usize>,
}

#[derive(Default)]
struct Element {
    name: String,
    text: String,
    /// How many of the elements after it lie inside it.
    descendants: usize,
}

/// An element with everything inside it. An XML attribute counts as one more element inside.
#[derive(Clone, Copy)]
pub struct Node<'a>(&'a [Element]);

impl Document {
    /// `None` if the text is damaged or cut short.
    pub fn parse(file_name: &str, text: &str) -> Option<Self> {
        let mut document = Self { file_name: file_name.into(), elements: Vec::new(), open: Vec::new() };
        let text = text.trim_start_matches('\u{feff}').trim_start();
        document.begin("");
        match text.chars().next()? {
            '<' => document.add_xml(text)?,
            '{' => document.add_json(&serde_json::from_str(text).ok()?),
            _ => document.add_lines(text),
        }
        let all_were_closed = document.open == [0];
        document.end();
        all_were_closed.then_some(document)
    }

    pub fn root(&self) -> Node<'_> {
        Node(&self.elements)
    }

    fn begin(&mut self, name: &str) {
        self.open.push(self.elements.len());
        self.elements.push(Element { name: name.into(), ..Element::default() });
    }

    fn add_text(&mut self, text: &str) {
        if let Some(&innermost) = self.open.last() {
            self.elements[innermost].text.push_str(text.trim());
        }
    }

    fn end(&mut self) {
        if let Some(innermost) = self.open.pop() {
            self.elements[innermost].descendants = self.elements.len() - innermost - 1;
        }
    }

    fn add_pair(&mut self, name: &str, text: &str) {
        self.begin(name);
        self.add_text(text);
        self.end();
    }

    fn add_xml(&mut self, text: &str) -> Option<()> {
        let mut reader = quick_xml::Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) => self.begin_tag(&tag),
                Event::Text(text) => self.add_text(&text),
                Event::End(_) => self.end(),
                Event::Eof => return Some(()),
                _ => {}
            }
        }
    }

    fn begin_tag(&mut self, tag: &BytesStart) {
        self.begin(tag.local_name().as_ref());
        for attribute in tag.attributes().flatten() {
            self.add_pair(attribute.key.local_name().as_ref(), &attribute.value);
        }
    }

    /// serde_json limits the depth, so this recursion is bounded.
    fn add_json(&mut self, value: &Value) {
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    self.begin(name);
                    self.add_json(member);
                    self.end();
                }
            }
            Value::String(text) => self.add_text(text),
            Value::Number(number) => self.add_text(&number.to_string()),
            _ => {}
        }
    }

    /// The lines of Landsat's MTL and Maxar's IMD files.
    fn add_lines(&mut self, text: &str) {
        for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let value = value.trim().trim_end_matches(';').trim_matches('"');
            match key.trim() {
                "GROUP" | "BEGIN_GROUP" => self.begin(value),
                "END_GROUP" => self.end(),
                key => self.add_pair(key, value),
            }
        }
    }
}

impl<'a> Node<'a> {
    pub fn name(self) -> &'a str {
        &self.0[0].name
    }

    pub fn own_text(self) -> &'a str {
        &self.0[0].text
    }

    pub fn own_number(self) -> Option<f64> {
        self.own_text().parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Everything inside, at any depth.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (1..self.0.len()).map(move |start| Self(&self.0[start..=start + self.0[start].descendants]))
    }

    /// Everything inside that has this name, in any case.
    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name().eq_ignore_ascii_case(name))
    }

    pub fn first(self, name: &str) -> Option<Self> {
        self.all(name).next()
    }

    pub fn text(self, name: &str) -> Option<&'a str> {
        self.first(name).map(Self::own_text)
    }

    pub fn number(self, name: &str) -> Option<f64> {
        self.first(name)?.own_number()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const TEXTS: [&str; 3] = [
        "<?xml version='1.0'?><n:A><ONE gain='2'/><TWO><gain unit='none'> 3e-1 </gain></TWO></n:A>",
        r#"{"A": {"ONE": {"gain": 2}, "TWO": {"gain": "3e-1"}}}"#,
        "GROUP = A\nGROUP = ONE\n gain = 2\nEND_GROUP = ONE\nBEGIN_GROUP = TWO\n gain = \"3e-1\";\nEND_GROUP = TWO\nEND_GROUP = A",
    ];

    #[test]
    fn the_three_forms_give_one_tree_and_a_cut_file_gives_none() {
        for text in TEXTS {
            let document = Document::parse("", text).unwrap();
            let gain_in = |group| document.root().first("a").unwrap().first(group).unwrap().number("GAIN");
            assert_eq!([gain_in("ONE"), gain_in("TWO")], [Some(2.0), Some(0.3)], "{text}");
            assert!(Document::parse("", &text[..text.len() - 15]).is_none(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(0), ..Default::default() })]
        #[test]
        fn spliced_texts_never_give_a_broken_tree(form in 0..3usize, cut in 0..50usize, resume in 0..50usize) {
            let spliced = [&TEXTS[form][..cut], &TEXTS[form][resume..]].concat();
            if let Some(document) = Document::parse("", &spliced) {
                let total = document.elements.len();
                prop_assert!(document.root().descendants().all(|node| node.descendants().count() < total));
            }
        }
    }
}
