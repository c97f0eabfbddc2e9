import { useRef, useState } from "preact/hooks";

export function Copyable({ text, label }: { text: string; label: string }) {
  const code = useRef<HTMLElement>(null);
  const [note, setNote] = useState("Copy");
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setNote("Copied");
    } catch {
      // Pages on plain HTTP have no clipboard.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setNote("Selected");
    }
  };
  return (
    <div class="copyable" role="group" aria-label={label}>
      <code ref={code}>{text}</code>
      <button
        type="button"
        class="button"
        aria-live="polite"
        onClick={copy}
        onBlur={() => setNote("Copy")}
      >
        {note}
      </button>
    </div>
  );
}
