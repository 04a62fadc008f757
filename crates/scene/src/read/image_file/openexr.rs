//! OpenEXR files. The `image` crate reads only those with `R`, `G` and `B`, and maps often have
//! one channel.

use std::io::Cursor;

use exr::block::chunk::CompressedBlock;
use exr::compression::Compression;
use exr::meta::attribute::{AttributeValue, ChannelDescription, SampleType};
use exr::meta::{MetaData, header};
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel, Text, Vec2};
use image::error::DecodingError;
use image::{DynamicImage, ImageError, ImageFormat, Rgba, Rgba32FImage};

use super::{DecodeError, Header, Precision, WORLD_TO_SCREEN, check_size};

/// The channels that make the image.
struct Channels {
    /// Red, green, blue and alpha. The file need have only the first.
    names: [Text; 4],
    is_grey: bool,
    is_half: bool,
}

impl Channels {
    /// The colour of the unnamed layer, or else of the first that has one; or else one channel.
    fn choose(all: &[ChannelDescription]) -> Option<Self> {
        let names: Vec<String> = all.iter().map(|channel| channel.name.to_string()).collect();
        let has = |name: &str| names.iter().any(|known| known == name);
        let layers = names.iter().filter_map(|name| name.strip_suffix('R'));
        let layer =
            layers.filter(|layer| has(&format!("{layer}G"))).min_by_key(|it| !it.is_empty());
        let chosen = match layer {
            Some(layer) => ["R", "G", "B", "A"].map(|channel| format!("{layer}{channel}")),
            None => {
                let grey = ["Y", "R"].into_iter().find(|name| has(name));
                let grey = grey.or(names.last().map(String::as_str))?;
                // The reader takes no name twice, so those that aren't wanted are made up.
                let absent = |suffix| format!("{grey}.no {suffix}");
                let alpha = if grey == "A" { absent("A") } else { "A".to_owned() };
                [grey.to_owned(), absent("G"), absent("B"), alpha]
            }
        };
        let mut used = all.iter().zip(&names).filter(|(_, name)| chosen.contains(name));
        let is_half = used.all(|(channel, _)| channel.sample_type == SampleType::F16);
        let [red, green, blue, alpha] = chosen.map(Text::new_or_none);
        Some(Self { names: [red?, green?, blue?, alpha?], is_grey: layer.is_none(), is_half })
    }
}

pub(super) fn measure(bytes: &[u8]) -> Result<Header, DecodeError> {
    let (part, channels) = first_part(bytes)?;
    let precision = if channels.is_half { Precision::Half } else { Precision::Float };
    let size = checked(part.shared_attributes.display_window.size)?;
    Ok(Header { size, precision, is_srgb: false })
}

/// The display window. What the data window leaves of it is transparent black.
pub(super) fn decode(bytes: &[u8]) -> Result<DynamicImage, DecodeError> {
    let (part, channels) = first_part(bytes)?;
    if matches!(part.compression, Compression::DWAA(_) | Compression::DWAB(_)) {
        check_dwa_counts(bytes)?;
    }
    let window = part.shared_attributes.display_window;
    let [width, height] = checked(window.size)?;
    let corner = part.own_attributes.layer_position;
    let left = i64::from(corner.x()) - i64::from(window.position.x());
    let top = i64::from(corner.y()) - i64::from(window.position.y());

    let Channels { names: [red, green, blue, alpha], is_grey, .. } = channels;
    let store =
        move |image: &mut Rgba32FImage, at: Vec2<usize>, (r, g, b, a): (f32, f32, f32, f32)| {
            let x = u32::try_from(left + at.x() as i64).unwrap_or(u32::MAX);
            let y = u32::try_from(top + at.y() as i64).unwrap_or(u32::MAX);
            if let Some(pixel) = image.get_pixel_mut_checked(x, y) {
                *pixel = Rgba(if is_grey { [r, r, r, a] } else { [r, g, b, a] });
            }
        };
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels()
        .required(red)
        .optional(green, 0.0)
        .optional(blue, 0.0)
        .optional(alpha, 1.0)
        .collect_pixels(|_, _| Rgba32FImage::new(width, height), store)
        .first_valid_layer()
        .all_attributes()
        // Files are decoded side by side already.
        .non_parallel()
        .from_buffered(Cursor::new(bytes))
        .map_err(corrupt)?;
    Ok(image.layer_data.channel_data.pixels.into())
}

/// OpenImageIO before 2.2 wrote it under OpenEXR's own name, `worldToNDC`.
pub(super) fn world_to_screen(bytes: &[u8]) -> Option<[f32; 16]> {
    let attributes = first_part(bytes).ok()?.0.own_attributes;
    let is_named = |name: &Text| name.to_string().eq_ignore_ascii_case(WORLD_TO_SCREEN);
    match attributes.other.iter().find(|(name, _)| is_named(name)) {
        Some((_, AttributeValue::Matrix4x4(matrix))) => Some(*matrix),
        _ => attributes.world_to_normalized_device,
    }
}

fn first_part(bytes: &[u8]) -> Result<(header::Header, Channels), DecodeError> {
    let parts = MetaData::read_from_buffered(bytes, false).map_err(corrupt)?.headers;
    for part in &parts {
        checked(part.layer_size)?;
    }
    let flat = parts.into_iter().find(|part| !part.deep);
    let part = flat.ok_or_else(|| corrupt("it has only deep data"))?;
    let channels = Channels::choose(&part.channels.list).ok_or(DecodeError::Empty)?;
    Ok((part, channels))
}

/// A DWA block starts with a version and nine counts. The decoder allocates what they say, so one
/// damaged byte could ask for more memory than there is, which ends the process.
fn check_dwa_counts(bytes: &[u8]) -> Result<(), DecodeError> {
    let reader = exr::block::read(Cursor::new(bytes), false).map_err(corrupt)?;
    let parts = reader.headers().to_vec();
    for chunk in reader.all_chunks(false).map_err(corrupt)? {
        let chunk = chunk.map_err(corrupt)?;
        let packed = match &chunk.compressed_block {
            CompressedBlock::ScanLine(block) => &block.compressed_pixels_le,
            CompressedBlock::Tile(block) => &block.compressed_pixels_le,
            _ => continue,
        };
        let Some(part) = parts.get(chunk.layer_index) else { continue };
        let tile = part.get_block_data_indices(&chunk.compressed_block).map_err(corrupt)?;
        let size = part.get_absolute_block_pixel_coordinates(tile).map_err(corrupt)?.size;
        let pixel_bytes = part.channels.bytes_per_pixel;
        let is_dwa = matches!(part.compression, Compression::DWAA(_) | Compression::DWAB(_));
        // A block that wouldn't shrink is stored as it is.
        if !is_dwa || packed.len() == size.area() * pixel_bytes {
            continue;
        }
        // Its squares of 8×8 may overhang, and no coding doubles a size.
        let most = 2 * (size.x() + 8) * (size.y() + 8) * pixel_bytes + packed.len();
        let mut counts = packed.as_chunks().0.iter().skip(1).take(9);
        if counts.any(|&count| u64::from_le_bytes(count) > most as u64) {
            return Err(corrupt("a block claims more data than it has pixels for"));
        }
    }
    Ok(())
}

fn checked(size: Vec2<usize>) -> Result<[u32; 2], DecodeError> {
    check_size([size.x(), size.y()].map(|side| u32::try_from(side).unwrap_or(u32::MAX)))
}

fn corrupt(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> DecodeError {
    ImageError::Decoding(DecodingError::new(ImageFormat::OpenExr.into(), cause)).into()
}
