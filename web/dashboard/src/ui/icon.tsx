const PATHS = {
  left: "M10 3 5 8l5 5",
  right: "m6 3 5 5-5 5",
  close: "m4 4 8 8m0-8-8 8",
  plus: "M8 3v10M3 8h10",
  filter: "M2 4h12M4.5 8h7M6.5 12h3",
  download: "M8 2v8M5 7l3 3 3-3M3 13h10",
  expand: "M9.5 3H13v3.5M13 3 9 7M6.5 13H3V9.5M3 13l4-4",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M10 2.5v11M12 3.7v8.6",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
