import { useReport, useSite } from "../site/context";

/** The keys of the site's traits. A share link has none. */
export function useTraits(): string[] {
  const params = useSite().audience === "guest" ? null : { top: 100 };
  return useReport<{ key: string }>("trait_keys", params).data?.map(({ key }) => key) ?? [];
}
