// Where the legal moves lie on the board.

export const distance = ([x, y], [left, top]) => Math.hypot(left - x, top - y);

// The side of a square as large as a move's target.
export function breadth({ outline }) {
  const twice = outline.reduce((sum, [x, y], at) => sum + x * outline.at(at - 1)[1] - y * outline.at(at - 1)[0], 0);
  return Math.sqrt(Math.abs(twice) / 2);
}

// The closest move to a point: in any direction, or else in one, if there is any that way.
export function nearest(moves, [x, y], way) {
  const cost = ({ spot }) => {
    if (!way) return distance(spot, [x, y]);
    const ahead = (spot[0] - x) * way[0] + (spot[1] - y) * way[1];
    const aside = Math.abs((spot[0] - x) * way[1] - (spot[1] - y) * way[0]);
    return ahead > 0.5 ? ahead + 0.8 * aside + (aside > 2 * ahead ? 1e4 : 0) : Infinity;
  };
  const best = moves.reduce((first, second) => (cost(second) < cost(first) ? second : first));
  return cost(best) < Infinity ? best : null;
}
