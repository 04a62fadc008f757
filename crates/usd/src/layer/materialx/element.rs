//! Reading a document's elements.

use foldhash::HashSet;
use roxmltree::Node;

use super::literal::identifier;

pub fn name_of<'a>(element: Node<'a, 'a>) -> &'a str {
    element.attribute("name").unwrap_or_default()
}

pub fn type_of<'a>(element: Node<'a, 'a>) -> &'a str {
    element.attribute("type").unwrap_or_default()
}

/// The children that `keeps` picks by their tag, without any that repeats a name.
pub fn children<'a>(parent: Node<'a, 'a>, keeps: impl Fn(&str) -> bool) -> Vec<Node<'a, 'a>> {
    distinct(parent.children().filter(|it| it.is_element() && keeps(it.tag_name().name())))
}

/// The first of each name.
pub fn distinct<'a>(elements: impl Iterator<Item = Node<'a, 'a>>) -> Vec<Node<'a, 'a>> {
    let mut names = HashSet::default();
    elements.filter(|&element| names.insert(identifier(name_of(element)))).collect()
}

pub fn inputs<'a>(parent: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
    children(parent, |tag| tag == "input" || tag == "parameter")
}

pub fn attribute<'a>(element: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    element.attribute(name).filter(|value| !value.is_empty())
}
