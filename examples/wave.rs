/// One step of the wave equation. `before` holds the step before `now`, and receives the next.
/// `stiffness` is the square of the speed in each cell, which is 0 in a wall.
fn wave_step(now: &[f32], before: &mut [f32], stiffness: &[f32], damping: &[f32], pos: GridPos) {
    let i = pos.idx();
    let laplacian = pos.north(now) + pos.south(now) + pos.west(now) + pos.east(now) - 4.0 * now[i];
    let velocity = (now[i] - before[i]) * (1.0 - damping[i]);
    before[i] = now[i] + velocity + stiffness[i] * laplacian;
}
