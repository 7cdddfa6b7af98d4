const PATHS = {
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  brush: "M20 4l-9.5 8 2 2L20 4zM10 13.5c-3 0-3.5 2.5-4 4s-1.5 2-2 2c4 1.5 8 .5 8-4",
  polygon: "M12 4l8 6-3 10H6L4 9z",
  hill: "M4 4h16v16H4zM12 17v-4m0 0c0-3 1-4 4-4 0 3-1 4-4 4zm0 0c0-3-1-4-4-4 0 3 1 4 4 4z",
  erase: "M9 20l-5-5L14 5l6 6-9 9zm0 0h11M9 10l6 6",
  move: "M12 3v18M3 12h18M9 6l3-3 3 3M9 18l3 3 3-3M6 9l-3 3 3 3M18 9l3 3-3 3",
  undo: "M9 5L4 10l5 5M4 10h11a5 5 0 010 10h-3",
  redo: "M15 5l5 5-5 5M20 10H9a5 5 0 000 10h3",
  check: "M5 12.5l4.5 4.5L19 7",
  warning: "M12 4l9 16H3zM12 10v4.5M12 17.2v.1",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  play: "M8 5l11 7-11 7z",
  pause: "M8 5v14M16 5v14",
  next: "M5 12h14M13 6l6 6-6 6",
  lower: "M12 4v16M5 13l7 7 7-7",
  raise: "M12 20V4M5 11l7-7 7 7",
  video: "M3 6h13v12H3zM16 10l5-3v10l-5-3",
  mosaic: "M3 6l6-2 6 2 6-2v14l-6 2-6-2-6 2zM9 4v14M15 6v14",
  photo: "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5M16 9h.1",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

export function IconButton(props: { name: IconName; label: string; onClick(): void; disabled?: boolean }) {
  const { name, label, ...rest } = props;
  return (
    <button type="button" class="square" title={label} aria-label={label} {...rest}>
      <Icon name={name} />
    </button>
  );
}
