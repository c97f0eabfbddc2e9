import { useApi } from "../lib/api";
import { Field } from "../ui/form";

interface Zone {
  name: string;
  utc_offset: string;
}

/** Postgres's zones, by area. */
export function ZoneField({ zone }: { zone: string }) {
  const { data = [] } = useApi<Zone[]>("/api/zones");
  // Browsers and older sites may use an old spelling, which Postgres takes but does not list here.
  const unlisted = !data.some(({ name }) => name === zone);
  const areaOf = ({ name }: Zone) => name.split("/")[0];
  return (
    <Field label="Time zone" hint="Days and hours are counted in this zone.">
      <select name="time_zone" key={data.length}>
        {unlisted && <option selected>{zone}</option>}
        {[...new Set(data.map(areaOf))].map((area) => (
          <optgroup key={area} label={area}>
            {data
              .filter((each) => areaOf(each) === area)
              .map(({ name, utc_offset }) => (
                <option key={name} value={name} selected={name === zone}>
                  {name.slice(name.indexOf("/") + 1).replaceAll("_", " ")} (UTC{utc_offset})
                </option>
              ))}
          </optgroup>
        ))}
      </select>
    </Field>
  );
}
