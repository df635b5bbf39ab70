import sharp from 'sharp';

const [WIDTH, HEIGHT] = [2000, 1250];

/** A ridge or a wave, as an SVG shape that fills the picture below it. */
function band(colour, level, swell, phase) {
  const points = [];
  for (let x = 0; x <= WIDTH; x += 10) {
    const turn = (x / WIDTH) * Math.PI * 2;
    const rise = Math.sin(turn * 1.1 + phase) + 0.35 * Math.sin(turn * 2.7 + 2 * phase);
    points.push(`${x},${Math.round(level + swell * rise)}`);
  }
  return `<polygon fill="${colour}" points="0,${HEIGHT} ${points.join(' ')} ${WIDTH},${HEIGHT}"/>`;
}

/** Draws a JPEG of a sky, a sun and bands of land or water, so that the example ships no pictures. */
export function drawLandscape({ sky, sun, bands, swell }) {
  const [colour, x, y, radius] = sun;
  const layers = bands.map((fill, at) => band(fill, 640 + at * 135, swell, x / 100 + at * 1.9));
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}">
    <linearGradient id="sky" x2="0" y2="0.65">
      <stop stop-color="${sky[0]}"/><stop offset="1" stop-color="${sky[1]}"/>
    </linearGradient>
    <rect width="100%" height="100%" fill="url(#sky)"/>
    <circle cx="${x}" cy="${y}" r="${radius * 1.6}" fill="${colour}" opacity="0.16"/>
    <circle cx="${x}" cy="${y}" r="${radius}" fill="${colour}"/>
    ${layers.join('')}
  </svg>`;
  return sharp(Buffer.from(svg)).jpeg({ quality: 90 }).toBuffer();
}
