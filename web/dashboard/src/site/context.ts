// The site on the screen, and the way to its reports.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Loaded, type Params, useApi, withParams } from "../lib/api";
import type { Account, Site } from "../lib/types";

const AUDIENCES = ["guest", "viewer", "admin"] as const;
export type Audience = (typeof AUDIENCES)[number];

export const audienceOf = (account: Account | null): Audience =>
  account ? (account.admin ? "admin" : "viewer") : "guest";

export const admits = (needed: Audience, audience: Audience): boolean =>
  AUDIENCES.indexOf(audience) >= AUDIENCES.indexOf(needed);

export interface OpenSite extends Site {
  /** Its place in the browser's URL, by name or by share link. Its API is the same under /api. */
  home: string;
  api: string;
  audience: Audience;
}

export const SiteContext = createContext<OpenSite | null>(null);

export function useSite(): OpenSite {
  const site = useContext(SiteContext);
  if (!site) throw new Error("no site is open");
  return site;
}

export const siteHome = (name: string): string => `/sites/${encodeURIComponent(name)}`;

export function useReport<Row>(
  name: string,
  params: Params | null = {},
  every?: number,
): Loaded<Row[]> {
  const { api } = useSite();
  return useApi(params && withParams(`${api}/reports/${name}`, params), every);
}
