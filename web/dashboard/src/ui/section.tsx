import type { ComponentChildren } from "preact";

interface Props {
  title: string;
  about?: ComponentChildren;
  children?: ComponentChildren;
}

/** A screen's title, with its actions at the side. */
export function Heading({ title, about, level = 2, children }: Props & { level?: 1 | 2 }) {
  const Title = level === 1 ? "h1" : "h2";
  return (
    <div class="heading">
      <div>
        <Title>{title}</Title>
        {about && <p class="muted">{about}</p>}
      </div>
      <div class="actions">{children}</div>
    </div>
  );
}

/** A group of settings beside its explanation. */
export function Section({ title, about, children }: Props) {
  return (
    <section class="section">
      <div>
        <h2>{title}</h2>
        <p class="muted">{about}</p>
      </div>
      <div class="card padded">{children}</div>
    </section>
  );
}

/** One small form in the middle of the page. */
export function Lone({ title, about, children }: Props) {
  return (
    <section class="card padded lone">
      <Heading level={1} title={title} about={about} />
      {children}
    </section>
  );
}
