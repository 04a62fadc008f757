//! Vulkan wants the sample mask to be an array of words, and naga 31 declares it as one word.

const TYPE_ARRAY: u32 = 28;
const TYPE_POINTER: u32 = 32;
const CONSTANT: u32 = 43;
const VARIABLE: u32 = 59;
const STORE: u32 = 62;
const ACCESS_CHAIN: u32 = 65;
const DECORATE: u32 = 71;

const BUILT_IN: u32 = 11;
const SAMPLE_MASK: u32 = 20;
const OUTPUT: u32 = 3;

const HEADER_WORDS: usize = 5;
/// The word of the header that is greater than every id.
const BOUND: usize = 3;

/// Makes a module's output mask an array of one element, if it has such a mask.
pub fn as_array(module: &[u32]) -> Option<Vec<u32>> {
    let (pointer, mask) = instructions(module).find_map(|instruction| match instruction {
        (VARIABLE, &[pointer, id, OUTPUT]) => instructions(module)
            .any(|other| other == (DECORATE, &[id, BUILT_IN, SAMPLE_MASK]))
            .then_some((pointer, id)),
        _ => None,
    })?;
    let word = instructions(module).find_map(|instruction| match instruction {
        (TYPE_POINTER, &[id, _, pointee]) if id == pointer => Some(pointee),
        _ => None,
    })?;

    let mut mended = module[..HEADER_WORDS].to_vec();
    let mut ids = module[BOUND]..;
    let mut emit = |code: u32, operands: &[u32]| {
        mended.push((operands.len() as u32 + 1) << 16 | code);
        mended.extend(operands);
    };
    let [zero, one, array, array_pointer] = [ids.next()?, ids.next()?, ids.next()?, ids.next()?];
    for instruction in instructions(module) {
        match instruction {
            (VARIABLE, &[_, id, _]) if id == mask => {
                emit(CONSTANT, &[word, zero, 0]);
                emit(CONSTANT, &[word, one, 1]);
                emit(TYPE_ARRAY, &[array, word, one]);
                emit(TYPE_POINTER, &[array_pointer, OUTPUT, array]);
                emit(VARIABLE, &[array_pointer, mask, OUTPUT]);
            }
            (STORE, &[id, value]) if id == mask => {
                let element = ids.next()?;
                emit(ACCESS_CHAIN, &[pointer, element, mask, zero]);
                emit(STORE, &[element, value]);
            }
            (code, operands) => emit(code, operands),
        }
    }
    mended[BOUND] = ids.start;
    Some(mended)
}

/// The code and the operands of each instruction.
fn instructions(module: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let mut rest = &module[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let instruction = rest.split_off(..(rest.first()? >> 16) as usize)?;
        Some((instruction[0] & 0xffff, &instruction[1..]))
    })
}
