import { count } from "../messages";
import { run } from "./host";
import { store } from "./store";
import { Icon } from "./widgets";

const compact = new Intl.NumberFormat("en", { notation: "compact" });

export function Footer() {
  const { status } = store.host;
  if (!status) return <footer />;
  const { options, usage, secretsMasked, contextPercent } = status;
  const tokens = `${compact.format(usage.inputTokens)} tokens in, ${compact.format(usage.outputTokens)} out`;
  return (
    <footer>
      <div>
        {options.map((option, index) => (
          <button
            class="flat"
            title={option.label}
            aria-label={`${option.label}: ${option.value}`}
            onClick={() => run("choose", option)}
          >
            <span>{index ? `${option.label}: ${option.value}` : option.value}</span>
            <Icon name="chevron-down" />
          </button>
        ))}
      </div>
      <div>
        {contextPercent > 0 && <span>{contextPercent}% context</span>}
        {usage.inputTokens > 0 && <span title={tokens}>{price(usage.cost)}</span>}
        {secretsMasked > 0 && (
          <button
            class="flat"
            title={`${count(secretsMasked, "secret")} kept out of requests`}
            onClick={() => store.command("/privacy")}
          >
            <Icon name="lock" />
            {secretsMasked} masked
          </button>
        )}
      </div>
    </footer>
  );
}

function price(cost: number | undefined): string {
  return cost === undefined ? "cost unknown" : `$${cost.toFixed(cost < 0.1 ? 3 : 2)}`;
}
