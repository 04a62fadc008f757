//! Saves a picture in the current folder.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use primrow::render::Picture;

/// Writes `STEM.screenshot-N.png`, with the first number that no file has, and returns that name.
pub fn save(stem: &str, picture: &Picture) -> io::Result<String> {
    // Unlike a temporary file's, this one's permissions are those of any new file.
    let mut file = tempfile::Builder::new().make_in(".", |path| File::create_new(path))?;
    let (mut out, [width, height]) = (BufWriter::new(&mut file), picture.size);
    let encoded = PngEncoder::new(&mut out).write_image(
        &picture.color,
        width,
        height,
        ExtendedColorType::Rgba8,
    );
    encoded.map_err(io::Error::other)?;
    out.flush()?;
    drop(out);

    let mut number = 1;
    loop {
        let name = format!("{stem}.screenshot-{number}.png");
        match file.persist_noclobber(&name) {
            Ok(_) => return Ok(name),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => {
                file = failure.file
            }
            Err(failure) => return Err(failure.error),
        }
        number += 1;
    }
}
