// The weight of a site. With no map, it is 1.
fn weight_at(weights: u32, site: u32) -> f32 {
    if weights == 0u {
        return 1.0;
    }
    return load_f32(weights + site);
}
