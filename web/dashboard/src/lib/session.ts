import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Session } from "./types";

export const SessionContext = createContext<Session>({
  account: null,
  first_run: false,
  sends_mail: false,
  public_url: null,
});

export const useSession = (): Session => useContext(SessionContext);

/** The address at which other people reach this server. */
export const useOrigin = (): string => useSession().public_url ?? location.origin;
